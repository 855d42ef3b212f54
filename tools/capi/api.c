/* The public functions. They do what must happen outside Go: refuse a forked
 * child, check pointers, and bring versioned structs to this release's size. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "_cgo_export.h"
#include "bridge.h"

static _Thread_local char last_error[1024];
static bool forked;

static void note_fork(void) { forked = true; }

__attribute__((constructor)) static void watch_for_fork(void) { pthread_atfork(NULL, NULL, note_fork); }

tunedb_status fail(tunedb_status status, const char *message) {
    snprintf(last_error, sizeof last_error, "%s", message);
    return status;
}

static tunedb_status can_call_go(void) {
    return forked ? fail(TUNEDB_ERROR_FORKED, "libtunedb does not survive fork: load it afterwards, or exec")
                  : TUNEDB_OK;
}

static tunedb_status fail_on(const char *name, tunedb_status status, const char *problem) {
    snprintf(last_error, sizeof last_error, "%s %s", name, problem);
    return status;
}

static tunedb_status given(const void *pointer, const char *name) {
    return pointer ? TUNEDB_OK : fail_on(name, TUNEDB_ERROR_ARGUMENT, "is NULL");
}

/* Checks that a caller's struct holds at least size bytes. */
static tunedb_status holds(const void *theirs, size_t size, const char *name) {
    enum { ABSURD = 4096 };
    if (!theirs)
        return given(theirs, name);
    size_t declared = *(const size_t *)theirs;
    if (declared >= size && declared < ABSURD)
        return TUNEDB_OK;
    return fail_on(name, TUNEDB_ERROR_VERSION, "has a wrong struct_size: start it from TUNEDB_INIT");
}

/* Checks a struct that is to be read: what we do not know of it must be unused. */
static tunedb_status readable(const void *theirs, size_t size, const char *name) {
    tunedb_status status = holds(theirs, size, name);
    for (size_t i = size; status == TUNEDB_OK && i < *(const size_t *)theirs; i++)
        if (((const char *)theirs)[i])
            status = fail_on(name, TUNEDB_ERROR_VERSION, "sets a field that this libtunedb lacks");
    return status;
}

/* Copies a struct that has grown since its first release into ours, which is zero. */
static tunedb_status copy_grown(const void *theirs, void *ours, size_t first_size, size_t size, const char *name) {
    tunedb_status status = holds(theirs, first_size, name);
    if (status != TUNEDB_OK)
        return status;
    size_t declared = *(const size_t *)theirs;
    memcpy(ours, theirs, declared < size ? declared : size);
    return declared > size ? readable(theirs, size, name) : TUNEDB_OK;
}

#define COPY_GROWN(theirs, ours, first_added) \
    copy_grown(theirs, ours, offsetof(__typeof__(*theirs), first_added), sizeof *theirs, #theirs)
#define TRY(call) \
    do { \
        tunedb_status status_ = call; \
        if (status_ != TUNEDB_OK) \
            return status_; \
    } while (0)
#define GIVEN(pointer) TRY(given(pointer, #pointer))
#define READABLE(pointer) TRY(readable(pointer, sizeof *pointer, #pointer))
#define WHOLE(pointer) TRY(holds(pointer, sizeof *pointer, #pointer))
#define IN_GO(call) (can_call_go() == TUNEDB_OK ? call : TUNEDB_ERROR_FORKED)

const char *tunedb_version(void) { return TUNEDB_VERSION; }

const char *tunedb_last_error(void) { return last_error; }

const char *tunedb_status_string(tunedb_status status) {
    static const char *const texts[] = {
        [TUNEDB_OK] = "success",
        [TUNEDB_ERROR_ARGUMENT] = "invalid argument",
        [TUNEDB_ERROR_HANDLE] = "invalid handle",
        [TUNEDB_ERROR_VERSION] = "unsupported struct size",
        [TUNEDB_ERROR_DATABASE] = "database error",
        [TUNEDB_ERROR_OPENCL] = "OpenCL error",
        [TUNEDB_ERROR_FORKED] = "called after fork",
        [TUNEDB_ERROR_INTERNAL] = "internal error",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

tunedb_status tunedb_open(const tunedb_options *options, tunedb_tuner **tuner) {
    static const tunedb_options defaults = TUNEDB_INIT(tunedb_options);
    GIVEN(tuner);
    *tuner = NULL;
    options = options ? options : &defaults;
    READABLE(options);
    return IN_GO(goOpen((tunedb_options *)options, (uintptr_t *)tuner));
}

tunedb_status tunedb_flush(tunedb_tuner *tuner) { return IN_GO(goFlush((uintptr_t)tuner)); }

tunedb_status tunedb_refresh(tunedb_tuner *tuner) { return IN_GO(goRefresh((uintptr_t)tuner)); }

tunedb_status tunedb_get_counters(tunedb_tuner *tuner, tunedb_counters *counters) {
    WHOLE(counters);
    return IN_GO(goCounters((uintptr_t)tuner, counters));
}

tunedb_status tunedb_close(tunedb_tuner *tuner) { return tuner ? IN_GO(goClose((uintptr_t)tuner)) : TUNEDB_OK; }

static tunedb_status begin_prepare(const tunedb_site_options *options, tunedb_site_options *ours, tunedb_site **site) {
    GIVEN(site);
    *site = NULL;
    return options ? COPY_GROWN(options, ours, dividing) : TUNEDB_OK;
}

tunedb_status tunedb_prepare(tunedb_tuner *tuner, const tunedb_device *device, const tunedb_kernel *kernel,
                             const tunedb_site_options *options, tunedb_site **site) {
    tunedb_site_options whole_options = {0};
    tunedb_kernel whole_kernel = {0};
    TRY(begin_prepare(options, &whole_options, site));
    READABLE(device);
    TRY(COPY_GROWN(kernel, &whole_kernel, language));
    return IN_GO(
        goPrepare((uintptr_t)tuner, (tunedb_device *)device, &whole_kernel, &whole_options, (uintptr_t *)site));
}

tunedb_status tunedb_prepare_cl(tunedb_tuner *tuner, struct _cl_kernel *kernel, struct _cl_device_id *device,
                                const tunedb_site_options *options, tunedb_site **site) {
    tunedb_site_options whole_options = {0};
    TRY(begin_prepare(options, &whole_options, site));
    GIVEN(kernel);
    GIVEN(device);
    return IN_GO(
        goPrepareCL((uintptr_t)tuner, (uintptr_t)kernel, (uintptr_t)device, &whole_options, (uintptr_t *)site));
}

tunedb_status tunedb_analyze(const tunedb_kernel *kernel, char **json) {
    tunedb_kernel whole_kernel = {0};
    GIVEN(json);
    *json = NULL;
    TRY(COPY_GROWN(kernel, &whole_kernel, language));
    return IN_GO(goAnalyze(&whole_kernel, json));
}

tunedb_status tunedb_release(tunedb_site *site) { return site ? IN_GO(goRelease((uintptr_t)site)) : TUNEDB_OK; }

static tunedb_status readable_launch(const tunedb_dataset *dataset, const tunedb_launch *launch) {
    READABLE(dataset);
    if (launch)
        READABLE(launch);
    return TUNEDB_OK;
}

/* Fills in the choice that stands if the call fails. */
static tunedb_status begin_choice(const tunedb_dataset *dataset, const tunedb_launch *launch, tunedb_choice *choice) {
    WHOLE(choice);
    *choice = (tunedb_choice){choice->struct_size, .config = "{}", .defines = "", .source = "default", .index = -1};
    TRY(readable_launch(dataset, launch));
    for (size_t i = 0; i < dataset->dims && i < 3; i++)
        choice->global[i] = dataset->extents[i];
    return TUNEDB_OK;
}

tunedb_status tunedb_choose(tunedb_site *site, const tunedb_dataset *dataset, tunedb_choice *choice) {
    return tunedb_choose_for(site, dataset, NULL, choice);
}

tunedb_status tunedb_choose_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                tunedb_choice *choice) {
    TRY(begin_choice(dataset, launch, choice));
    return IN_GO(goChoose((uintptr_t)site, (tunedb_dataset *)dataset, (tunedb_launch *)launch, choice));
}

tunedb_status tunedb_best(tunedb_site *site, const tunedb_dataset *dataset, tunedb_choice *choice) {
    return tunedb_best_for(site, dataset, NULL, choice);
}

tunedb_status tunedb_best_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                              tunedb_choice *choice) {
    TRY(begin_choice(dataset, launch, choice));
    return IN_GO(goBest((uintptr_t)site, (tunedb_dataset *)dataset, (tunedb_launch *)launch, choice));
}

tunedb_status tunedb_insist(tunedb_site *site, const tunedb_dataset *dataset, const char *config,
                            tunedb_choice *choice) {
    return tunedb_insist_for(site, dataset, NULL, config, choice);
}

tunedb_status tunedb_insist_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                const char *config, tunedb_choice *choice) {
    TRY(begin_choice(dataset, launch, choice));
    GIVEN(config);
    return IN_GO(goInsist((uintptr_t)site, (tunedb_dataset *)dataset, (tunedb_launch *)launch, (char *)config, choice));
}

tunedb_status tunedb_restrict(tunedb_site *site, const tunedb_dataset *dataset, const size_t *indexes, size_t count) {
    READABLE(dataset);
    GIVEN(indexes);
    return IN_GO(goRestrict((uintptr_t)site, (tunedb_dataset *)dataset, (size_t *)indexes, count));
}

static bool can_ask_about(const tunedb_choice *choice) {
    return holds(choice, sizeof *choice, "choice") == TUNEDB_OK && can_call_go() == TUNEDB_OK;
}

int tunedb_should_time(tunedb_site *site, const tunedb_choice *choice) {
    return can_ask_about(choice) && goShouldTime((uintptr_t)site, choice->ticket);
}

size_t tunedb_time_one_in(tunedb_site *site, const tunedb_choice *choice) {
    return can_ask_about(choice) ? goTimeOneIn((uintptr_t)site, choice->ticket) : 0;
}

tunedb_status tunedb_record(tunedb_site *site, const tunedb_choice *choice, uint64_t time_ns) {
    WHOLE(choice);
    return IN_GO(goRecord((uintptr_t)site, choice->ticket, time_ns, NULL));
}

tunedb_status tunedb_record_failure(tunedb_site *site, const tunedb_choice *choice, const char *failure) {
    WHOLE(choice);
    GIVEN(failure);
    return IN_GO(goRecord((uintptr_t)site, choice->ticket, 0, (char *)failure));
}

tunedb_status tunedb_explain(tunedb_site *site, const tunedb_dataset *dataset, char **json) {
    return tunedb_explain_for(site, dataset, NULL, json);
}

tunedb_status tunedb_explain_for(tunedb_site *site, const tunedb_dataset *dataset, const tunedb_launch *launch,
                                 char **json) {
    GIVEN(json);
    *json = NULL;
    TRY(readable_launch(dataset, launch));
    return IN_GO(goExplain((uintptr_t)site, (tunedb_dataset *)dataset, (tunedb_launch *)launch, json));
}
