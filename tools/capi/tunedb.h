/* tunedb: asks a tuning database which work-group size, or other parameters, to
 * launch a kernel with, and tells it how the launch went. This is the C face of
 * the Go package lookup.
 *
 *     tunedb_tuner *tuner;
 *     tunedb_site *site;
 *     tunedb_open(NULL, &tuner);
 *     tunedb_prepare_cl(tuner, kernel, device, NULL, &site);
 *     for (each frame) {
 *         tunedb_dataset dataset = tunedb_grid(2, extents);
 *         tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
 *         tunedb_choose(site, &dataset, &choice);
 *         clEnqueueNDRangeKernel(queue, kernel, 2, NULL, choice.global, tunedb_local(&choice), ...);
 *         tunedb_record(site, &choice, nanoseconds);
 *     }
 *     tunedb_close(tuner);
 *
 * Structs. Start each from TUNEDB_INIT, which sets struct_size and leaves the
 * rest zero, the default. Later releases add fields at the end only. An older
 * library accepts a newer struct as long as the fields that it lacks are zero.
 *
 * Errors. Functions return a tunedb_status, and tunedb_last_error names the
 * cause. A handle that is NULL or closed is an error and not a crash.
 *
 * Memory. Arguments are copied before a function returns. Text is UTF-8 and ends
 * in NUL; NULL stands for empty text.
 *
 * Threads. Every function may be called from any thread at any time.
 *
 * Processes. The library holds a Go runtime, which cannot be unloaded and does
 * not survive fork: in a forked child every call returns TUNEDB_ERROR_FORKED. */
#ifndef TUNEDB_H
#define TUNEDB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release that this header belongs to. `make version` writes it. */
#define TUNEDB_VERSION "0.1.0"

/* The value that every struct starts from. */
#ifdef __cplusplus
#define TUNEDB_INIT(type) \
    ([] { \
        type value_{}; \
        value_.struct_size = sizeof(type); \
        return value_; \
    }())
#else
#define TUNEDB_INIT(type) \
    { .struct_size = sizeof(type) }
#endif

/* An open database. A program needs one. */
typedef struct tunedb_tuner tunedb_tuner;
/* One kernel on one device. */
typedef struct tunedb_site tunedb_site;

/* cl_kernel and cl_device_id, so that this header needs none of OpenCL's. */
struct _cl_kernel;
struct _cl_device_id;

typedef enum tunedb_status {
    TUNEDB_OK = 0,
    TUNEDB_ERROR_ARGUMENT = 1, /* an argument is missing or makes no sense */
    TUNEDB_ERROR_HANDLE = 2,   /* the tuner or site is NULL, closed or released */
    TUNEDB_ERROR_VERSION = 3,  /* struct_size is not set, or the struct needs a newer library */
    TUNEDB_ERROR_DATABASE = 4, /* the database cannot be opened, read or written */
    TUNEDB_ERROR_OPENCL = 5,   /* the driver would not describe the kernel or device */
    TUNEDB_ERROR_FORKED = 6,   /* the library was loaded before a fork */
    TUNEDB_ERROR_INTERNAL = 7  /* a fault in the library */
} tunedb_status;

/* How much a site may experiment. */
typedef enum tunedb_mode {
    TUNEDB_MODE_DEFAULT = 0, /* the tuner's mode, else $TUNEDB_MODE, else learn */
    TUNEDB_MODE_FROZEN = 1,  /* no trials and no writes */
    TUNEDB_MODE_LEARN = 2,   /* trials that pay for themselves in a running application */
    TUNEDB_MODE_SEARCH = 3   /* every launch is spent on finding the best */
} tunedb_mode;

/* How the host takes its timings. Those of different timers are never compared. */
typedef enum tunedb_timer {
    TUNEDB_TIMER_EVENT = 0, /* the device's clock, from start to end of the launch */
    TUNEDB_TIMER_WALL = 1   /* the host's clock, around the launch and the wait */
} tunedb_timer;

/* What a kernel is written in. A CUDA site never leaves the size to the driver,
 * and rounds the grid up to whole blocks. */
typedef enum tunedb_language {
    TUNEDB_LANGUAGE_DEFAULT = 0, /* CUDA if the source declares the kernel __global__ */
    TUNEDB_LANGUAGE_OPENCL = 1,
    TUNEDB_LANGUAGE_CUDA = 2
} tunedb_language;

typedef struct tunedb_options {
    size_t struct_size;
    const char *dir; /* by default $TUNEDB_DIR, then tunedb in the user's cache directory */
    tunedb_mode mode;
    int log_misses;           /* frozen sites, too, log unmeasured scenarios for "tunedb misses" */
    const char *const *bases; /* read-only databases or bundle files to lay under this one */
    size_t base_count;
    const void *bundle; /* the bytes of a file written by "tunedb bundle" */
    size_t bundle_size;
    /* Takes warnings, on any thread, until tunedb_close returns. It must not call
     * this library. By default they go to standard error. */
    void (*warn)(const char *message, void *user_data);
    void *user_data;
} tunedb_options;

/* Only name is required. A limit that is zero is not checked. */
typedef struct tunedb_device {
    size_t struct_size;
    const char *name;    /* CL_DEVICE_NAME */
    const char *vendor;  /* CL_DEVICE_VENDOR */
    const char *type;    /* "gpu", "cpu" or "accelerator" */
    const char *driver;  /* CL_DRIVER_VERSION */
    const char *version; /* CL_DEVICE_VERSION */
    size_t compute_units;
    size_t clock_mhz;
    uint64_t cache_bytes;
    uint64_t global_mem_bytes;
    uint64_t local_mem_bytes;
    size_t max_workgroup_size;
    size_t max_item_sizes[3];
    int non_uniform_groups;
} tunedb_device;

/* Only name is required, but predictions need source. Included files are read
 * from the directories of -I options and from the working directory. */
typedef struct tunedb_kernel {
    size_t struct_size;
    const char *name;
    const char *source;
    const char *options;       /* the build options that are not being tuned */
    size_t max_workgroup_size; /* CL_KERNEL_WORK_GROUP_SIZE */
    size_t required_size[3];   /* CL_KERNEL_COMPILE_WORK_GROUP_SIZE */
    uint64_t local_mem_bytes;  /* local memory that does not depend on the size */
    tunedb_language language;
} tunedb_kernel;

typedef struct tunedb_site_options {
    size_t struct_size;
    tunedb_mode mode;
    tunedb_timer timer;
    int padded;     /* the kernel checks its bounds, so the global size may be rounded up */
    int log_misses; /* as in tunedb_options, for this site */
    /* The configurations allowed, as a JSON array of objects such as
     * [{"local_x": 64, "UNROLL": 2}]. The first is the answer while nothing is
     * known. By default they are the legal work-group sizes. */
    const char *candidates;
    /* If not NULL, the candidates are whatever is stored with these parameters,
     * joined by commas; if empty, with the most measured parameters. */
    const char *stored_params;
    /* For tunedb_prepare_cl: the source of a program that was made from a binary. */
    const char *source;
    /* How long a configuration's first launch stalls, as when it must be compiled. */
    uint64_t switch_cost_ns;
    /* Returns what the kernel's __local arguments need for a work-group size. It is
     * called on any thread until the site is released, and must not call this library. */
    uint64_t (*local_bytes)(const size_t local[3], void *user_data);
    void *user_data;
    int dividing; /* keep to sizes that divide the dataset, for a CUDA kernel that checks no bounds */
} tunedb_site_options;

/* The signature of a kernel's input. Equal datasets share their measurements. */
typedef struct tunedb_dataset {
    size_t struct_size;
    size_t dims;       /* 0 to 3 */
    size_t extents[3]; /* the global size before any padding */
    const char *tag;   /* tells apart inputs of one size, or stands alone */
    const char *types; /* the element types, joined by commas */
    /* Numbers that describe the input, from which a trained model chooses. */
    const char *const *feature_names;
    const double *feature_values;
    size_t feature_count;
} tunedb_dataset;

/* What a host can tell of a launch beyond its dataset. Both make the answer better. */
typedef struct tunedb_launch {
    size_t struct_size;
    /* The kernel's arguments in order, with NAN for one that is not known or is no
     * number. Only those that set strides or the amount of work tell launches apart. */
    const double *args;
    size_t arg_count;
    int has_own;
    size_t own[3]; /* the work-group size that the host would have used; zeros for NULL */
} tunedb_launch;

/* An answer. It may be copied, and recorded later from any thread. Its texts last
 * until the site is released. */
typedef struct tunedb_choice {
    size_t struct_size;
    size_t global[3];    /* the extents, rounded up to local if the kernel is padded */
    size_t local[3];     /* all zero to leave the size to the driver; see tunedb_local */
    const char *config;  /* all the parameters, as a JSON object */
    const char *defines; /* all but the work-group size, as "-DNAME=VALUE" options */
    /* What it rests on: "measured", "similar", "predicted", "default", "trial" or "pinned". */
    const char *source;
    uint64_t time_ns; /* its measured time in this scenario, or zero */
    int index;        /* its place among the site's candidates, or -1 */
    int settled;      /* little is left to learn; see tunedb_should_time */
    uint64_t ticket;  /* the library's own */
} tunedb_choice;

/* What a tuner has done since it was opened. */
typedef struct tunedb_counters {
    size_t struct_size;
    uint64_t hits, similar, predictions, defaults, trials; /* answers, by their source */
    uint64_t written;                                      /* records that have reached the disk */
    uint64_t rejected;                                     /* timings that were zero or absurd */
    uint64_t dropped;                                      /* records that could not be stored */
} tunedb_counters;

/* Returns the library's release, which may be later than TUNEDB_VERSION. */
const char *tunedb_version(void);

/* Describes a status in a few words. */
const char *tunedb_status_string(tunedb_status status);

/* Says why the calling thread's latest failed call failed. The text lasts until
 * that thread's next failure. */
const char *tunedb_last_error(void);

/* Opens a database, taking no lock and writing nothing. options may be NULL. */
tunedb_status tunedb_open(const tunedb_options *options, tunedb_tuner **tuner);

/* Returns once all that was recorded would survive the process being killed. The
 * tuner also flushes by itself about once a second. */
tunedb_status tunedb_flush(tunedb_tuner *tuner);

/* Takes up what other processes have stored. The tuner also does so by itself. */
tunedb_status tunedb_refresh(tunedb_tuner *tuner);

tunedb_status tunedb_get_counters(tunedb_tuner *tuner, tunedb_counters *counters);

/* Flushes, and releases the tuner and its sites. NULL does nothing. */
tunedb_status tunedb_close(tunedb_tuner *tuner);

/* Makes the site for a kernel on a device, with no need of a driver. This analyses
 * the source and loads what is stored, so keep the site. options may be NULL. */
tunedb_status tunedb_prepare(tunedb_tuner *tuner, const tunedb_device *device, const tunedb_kernel *kernel,
                             const tunedb_site_options *options, tunedb_site **site);

/* Does the same, and asks the driver for the descriptions. Call it before setting
 * __local arguments, which the driver would count as fixed, and before releasing
 * the program, after which Intel's driver gives no source. */
tunedb_status tunedb_prepare_cl(tunedb_tuner *tuner, struct _cl_kernel *kernel, struct _cl_device_id *device,
                                const tunedb_site_options *options, tunedb_site **site);

/* Releases a site before its tuner is closed. NULL does nothing. */
tunedb_status tunedb_release(tunedb_site *site);

/* Gives the configuration to launch next. It is always legal, and may be a trial
 * unless the site is frozen. After an error other than TUNEDB_ERROR_VERSION, the
 * choice leaves the size to the driver, so a host may launch it all the same. */
tunedb_status tunedb_choose(tunedb_site *site, const tunedb_dataset *dataset, tunedb_choice *choice);

/* Is tunedb_choose without trials. */
tunedb_status tunedb_best(tunedb_site *site, const tunedb_dataset *dataset, tunedb_choice *choice);

/* Gives the choice of a configuration, a JSON object, that the host has picked
 * itself, so that its timing can be recorded. It must be a legal candidate. */
tunedb_status tunedb_insist(tunedb_site *site, const tunedb_dataset *dataset, const char *config,
                            tunedb_choice *choice);

/* These are tunedb_choose, tunedb_best and tunedb_insist for one launch, which may be NULL. */
tunedb_status tunedb_choose_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                tunedb_choice *choice);
tunedb_status tunedb_best_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                              tunedb_choice *choice);
tunedb_status tunedb_insist_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                const char *config, tunedb_choice *choice);

/* Allows a dataset only the candidates at these places of the site's list. Call it
 * before the dataset's first choice. */
tunedb_status tunedb_restrict(tunedb_site *site, const tunedb_dataset *dataset, const size_t *indexes, size_t count);

/* Says whether to time and record this launch: always while there is something to
 * learn, now and then once the choice is settled, and never on a frozen site. */
int tunedb_should_time(tunedb_site *site, const tunedb_choice *choice);

/* Returns n, where tunedb_should_time is true about once in n calls, or 0 for never.
 * A host may keep a settled choice for a random number of launches around n. */
size_t tunedb_time_one_in(tunedb_site *site, const tunedb_choice *choice);

/* Records a choice's time. A time of zero or over an hour is counted as rejected.
 * A site remembers its latest 65536 choices; an older one is an error. */
tunedb_status tunedb_record(tunedb_site *site, const tunedb_choice *choice, uint64_t time_ns);

/* Records why a choice gave no timing: "refused" by the driver, "wrong" in its
 * output, "inaccurate", "compile", "crashed", "timeout", "invalid" or "failed".
 * The next choice is the next best. Record the launch that works after it too,
 * which tells a bad size from an outage of the device. */
tunedb_status tunedb_record_failure(tunedb_site *site, const tunedb_choice *choice, const char *failure);

/* Gives the evidence behind tunedb_best, as the JSON of "tunedb explain --json".
 * The caller frees it with free. */
tunedb_status tunedb_explain(tunedb_site *site, const tunedb_dataset *dataset, char **json);
tunedb_status tunedb_explain_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                 char **json);

/* Says what a kernel's source shows, with no need of a tuner. The JSON object has
 * "language", "notes", "arguments", "uses_group_shape" (another size may change the
 * results) and, for CUDA, "checks_bounds". The caller frees it with free. */
tunedb_status tunedb_analyze(const tunedb_kernel *kernel, char **json);

/* Returns the dataset with the given extents. */
static inline tunedb_dataset tunedb_grid(size_t dims, const size_t *extents) {
    tunedb_dataset dataset = TUNEDB_INIT(tunedb_dataset);
    dataset.dims = dims;
    for (size_t i = 0; i < dims && i < 3; i++)
        dataset.extents[i] = extents[i];
    return dataset;
}

/* Returns a choice's local_work_size, which may be NULL. */
static inline const size_t *tunedb_local(const tunedb_choice *choice) {
    return choice->local[0] ? choice->local : NULL;
}

#ifdef __cplusplus
}
#endif

#endif
