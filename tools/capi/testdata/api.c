/* api CASE: checks one part of tunedb.h, and prints each expectation that fails. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tunedb.h>
#include <unistd.h>

static _Atomic int failures;

static void expect(int holds, int line, const char *condition) {
    if (!holds) {
        failures++;
        printf("line %d: not %s (%s)\n", line, condition, tunedb_last_error());
    }
}

#define EXPECT(condition) expect(!!(condition), __LINE__, #condition)
#define OK(call) EXPECT(call == TUNEDB_OK)
#define FAILS(call, status, cause) EXPECT(call == TUNEDB_ERROR_##status && strstr(tunedb_last_error(), cause))

static tunedb_tuner *tuner;
static tunedb_device device = {sizeof device, "Test GPU", .type = "gpu", .local_mem_bytes = 1024,
                               .max_workgroup_size = 256};
static tunedb_kernel kernel = {sizeof kernel, .name = "k"};
static const tunedb_dataset image = {sizeof image, .dims = 2, .extents = {1000, 999}};

static tunedb_site *prepare(tunedb_site_options options) {
    tunedb_site *site;
    options.struct_size = sizeof options;
    OK(tunedb_prepare(tuner, &device, &kernel, &options, &site));
    return site;
}

static const char tiles[] = "[{\"TILE\":1},{\"TILE\":2},{\"TILE\":4}]";

static void *search(void *site) {
    for (int i = 0; i < 500; i++) {
        tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
        OK(tunedb_choose(site, &image, &choice));
        OK(tunedb_record(site, &choice, choice.index == 1 ? 5000 : 9000));
    }
    return NULL;
}

static void learns(void) {
    tunedb_site *site = prepare((tunedb_site_options){.mode = TUNEDB_MODE_SEARCH, .candidates = tiles});
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, search, site);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    tunedb_counters counters = TUNEDB_INIT(tunedb_counters);
    OK(tunedb_flush(tuner));
    OK(tunedb_get_counters(tuner, &counters));
    EXPECT(counters.written + counters.dropped == 2000 && counters.written > 0 && counters.trials > 0);
    OK(tunedb_close(tuner));

    OK(tunedb_open(NULL, &tuner));
    site = prepare((tunedb_site_options){.stored_params = " TILE "});
    tunedb_choice best = TUNEDB_INIT(tunedb_choice);
    OK(tunedb_best(site, &image, &best));
    EXPECT(!strcmp(best.config, "{\"TILE\":2}") && !strcmp(best.defines, "-DTILE=2") &&
           !strcmp(best.source, "measured"));
    EXPECT(best.time_ns == 5000 && !tunedb_local(&best));
    char *json;
    OK(tunedb_explain(site, &image, &json));
    EXPECT(strstr(json, "\"ranking\""));
    free(json);
}

static uint64_t tile_bytes(const size_t local[3], void *per_item) { return local[0] * local[1] * (uintptr_t)per_item; }

static void sizes(void) {
    tunedb_site *site = prepare((tunedb_site_options){.padded = 1, .local_bytes = tile_bytes, .user_data = (void *)16});
    tunedb_choice first = TUNEDB_INIT(tunedb_choice), next = first;
    OK(tunedb_choose(site, &image, &first));
    EXPECT(tunedb_local(&first) && first.local[0] * first.local[1] <= 1024 / 16);
    for (int i = 0; i < 2; i++)
        EXPECT(first.global[i] >= image.extents[i] && first.global[i] % first.local[i] == 0);
    OK(tunedb_record_failure(site, &first, "refused"));
    OK(tunedb_choose(site, &image, &next));
    EXPECT(strcmp(first.config, next.config));
    OK(tunedb_insist(site, &image, "{\"local_x\":4,\"local_y\":8}", &next));
    EXPECT(next.local[0] == 4 && next.local[1] == 8);
    FAILS(tunedb_insist(site, &image, "{\"local_x\":64,\"local_y\":64}", &next), ARGUMENT, "no legal candidate");
}

static void misuse(void) {
    tunedb_site *site = prepare((tunedb_site_options){0}), *other = prepare((tunedb_site_options){0}), *none;
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice), old = choice;
    tunedb_site_options options = {sizeof options, .candidates = "[{"};
    FAILS(tunedb_prepare(tuner, &device, &kernel, &options, &none), ARGUMENT, "JSON array");
    options = (tunedb_site_options){sizeof options, .mode = (tunedb_mode)-1};
    FAILS(tunedb_prepare(tuner, &device, &kernel, &options, &none), ARGUMENT, "tunedb_mode");
    FAILS(tunedb_prepare(tuner, &(tunedb_device)TUNEDB_INIT(tunedb_device), &kernel, NULL, &none), ARGUMENT, "no name");
    FAILS(tunedb_prepare(tuner, NULL, &kernel, NULL, &none), ARGUMENT, "device is NULL");
    FAILS(tunedb_prepare_cl(tuner, NULL, NULL, NULL, &none), ARGUMENT, "kernel is NULL");
    EXPECT(none == NULL);
    FAILS(tunedb_choose(site, &(tunedb_dataset){sizeof image, .dims = 4}, &choice), ARGUMENT, "three dimensions");
    FAILS(tunedb_choose(site, &(tunedb_dataset){sizeof image, .dims = 1, .extents = {SIZE_MAX}}, &choice), ARGUMENT,
          "extent");
    FAILS(tunedb_choose(site, &(tunedb_dataset){sizeof image, .feature_count = 1}, &choice), ARGUMENT, "feature_names");
    FAILS(tunedb_choose(site, &image, NULL), ARGUMENT, "choice is NULL");
    FAILS(tunedb_choose((tunedb_site *)tuner, &image, &choice), HANDLE, "site");
    EXPECT(!tunedb_local(&choice) && choice.global[1] == 999);

    OK(tunedb_choose(site, &image, &old));
    OK(tunedb_choose(other, &image, &choice));
    FAILS(tunedb_record(site, &choice, 1000), ARGUMENT, "of this site");
    FAILS(tunedb_record_failure(site, &old, "tired"), ARGUMENT, "tired");
    for (int i = 1; i < 65536; i++)
        tunedb_choose(site, &image, &choice);
    OK(tunedb_record(site, &old, 1000));
    tunedb_choose(site, &image, &choice);
    FAILS(tunedb_record(site, &old, 1000), ARGUMENT, "latest 65536");

    OK(tunedb_release(other));
    FAILS(tunedb_release(other), HANDLE, "released");
    OK(tunedb_close(tuner));
    FAILS(tunedb_choose(site, &image, &choice), HANDLE, "site");
    FAILS(tunedb_flush(tuner), HANDLE, "tuner");
    tuner = NULL;
    EXPECT(!strcmp(tunedb_status_string(TUNEDB_ERROR_HANDLE), "invalid handle") &&
           tunedb_status_string((tunedb_status)-1));
}

static void versions(void) {
    tunedb_site *site = prepare((tunedb_site_options){0});
    struct {
        tunedb_dataset known;
        int added;
    } newer = {image, 0};
    struct {
        tunedb_choice known;
        int added;
    } answer = {{.struct_size = sizeof answer}, 7};
    newer.known.struct_size = offsetof(__typeof__(newer), added) + sizeof newer.added;
    OK(tunedb_choose(site, &newer.known, &answer.known));
    EXPECT(answer.known.struct_size == sizeof answer && answer.added == 7);
    newer.added = 1;
    FAILS(tunedb_choose(site, &newer.known, &answer.known), VERSION, "lacks");
    FAILS(tunedb_choose(site, &(tunedb_dataset){0}, &answer.known), VERSION, "TUNEDB_INIT");
    EXPECT(!strcmp(tunedb_version(), TUNEDB_VERSION));
}

static void launches(void) {
    kernel.source = "kernel void k(global float *x, int step, int time) { x[get_global_id(0) * step] = time; }";
    tunedb_site *site = prepare((tunedb_site_options){0});
    double args[] = {NAN, 8, 1};
    tunedb_launch launch = {sizeof launch, args, 3, .has_own = 1, .own = {25, 9}};
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
    OK(tunedb_insist_for(site, &image, &launch, "{\"local_x\":25,\"local_y\":9}", &choice));
    EXPECT(tunedb_should_time(site, &choice) && tunedb_time_one_in(site, &choice) == 1);
    OK(tunedb_record(site, &choice, 5000));
    args[2] = 1000; /* bears on nothing */
    OK(tunedb_best_for(site, &image, &launch, &choice));
    EXPECT(!strcmp(choice.source, "measured") && choice.local[0] == 25);
    args[1] = 1;
    OK(tunedb_choose_for(site, &image, &launch, &choice));
    EXPECT(strcmp(choice.source, "measured"));
    char *json;
    OK(tunedb_explain_for(site, &image, &launch, &json));
    EXPECT(strstr(json, "\"given\":true"));
    free(json);
    launch.args = NULL;
    FAILS(tunedb_choose_for(site, &image, &launch, &choice), ARGUMENT, "args");

    site = prepare((tunedb_site_options){.mode = TUNEDB_MODE_FROZEN, .candidates = tiles});
    FAILS(tunedb_restrict(site, &image, (size_t[]){3}, 1), ARGUMENT, "no candidate 3");
    OK(tunedb_restrict(site, &image, (size_t[]){2}, 1));
    OK(tunedb_choose(site, &image, &choice));
    EXPECT(choice.index == 2 && !tunedb_should_time(site, &choice) && !tunedb_should_time(NULL, &choice));
}

static void cuda(void) {
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
    kernel.language = TUNEDB_LANGUAGE_CUDA;
    OK(tunedb_choose(prepare((tunedb_site_options){0}), &image, &choice));
    EXPECT(choice.local[0] && choice.global[0] % choice.local[0] == 0 && choice.global[0] * choice.global[1] > 999000);
    OK(tunedb_choose(prepare((tunedb_site_options){.dividing = 1}), &image, &choice));
    EXPECT(choice.local[0] && 1000 % choice.local[0] == 0 && 999 % choice.local[1] == 0);

    /* A host of the first release has no language, whatever follows its struct. */
    kernel.struct_size = offsetof(tunedb_kernel, language);
    OK(tunedb_choose(prepare((tunedb_site_options){0}), &image, &choice));
    EXPECT(choice.global[0] == 1000 && choice.global[1] == 999);

    char *json;
    kernel.source = "__global__ void k(int *x) { x[threadIdx.x] = 1; }";
    OK(tunedb_analyze(&kernel, &json));
    EXPECT(strstr(json, "\"language\":\"cuda\"") && strstr(json, "\"uses_group_shape\":true"));
    free(json);
}

static void forks(void) {
    tunedb_site *site = prepare((tunedb_site_options){0});
    tunedb_choice choice = TUNEDB_INIT(tunedb_choice);
    int status;
    if (fork() == 0) {
        FAILS(tunedb_choose(site, &image, &choice), FORKED, "fork");
        exit(failures);
    }
    wait(&status);
    EXPECT(status == 0);
    OK(tunedb_choose(site, &image, &choice));
}

static void count_warning(const char *message, void *count) {
    *(_Atomic int *)count += strstr(message, "TUNEDB_MODE") != NULL;
}

static void warns(void) {
    _Atomic int count = 0;
    tunedb_tuner *second;
    setenv("TUNEDB_MODE", "hasty", 1);
    OK(tunedb_open(&(tunedb_options){sizeof(tunedb_options), .warn = count_warning, .user_data = (void *)&count},
                   &second));
    OK(tunedb_close(second));
    EXPECT(count == 1);
}

int main(int argc, char **argv) {
#define CASE(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(learns),   CASE(sizes), CASE(misuse), CASE(versions),
                 CASE(launches), CASE(cuda),  CASE(forks),  CASE(warns)};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            OK(tunedb_open(NULL, &tuner));
            cases[i].run();
            OK(tunedb_close(tuner));
            return failures > 0;
        }
    }
    return 98;
}
