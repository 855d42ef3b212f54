#include "site.h"

#include <string.h>

#include "lock.h"
#include "mail.h"

enum {
    FUNCTION_BITS = 10,
    /* Until tunedb knows how long a kernel takes, it may be so short that a
     * timing costs as much as several launches. */
    FIRST_SPACING = 1024,
};

static struct function *functions[1 << FUNCTION_BITS];
static uint64_t function_count, described_count;

struct function *function_named(uint64_t program, const char *name) {
    uint64_t hash = program;
    size_t length = 0;
    for (; name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    struct function **bucket = &functions[spread(hash, FUNCTION_BITS)], *function = *bucket;
    while (function && (function->program != program || strcmp(function->name, name) != 0))
        function = function->chain;
    if (!function && function_count < MAX_SITES && (function = calloc(1, sizeof *function + length + 1))) {
        function->chain = *bucket;
        function->program = program;
        memcpy(function->name, name, length);
        *bucket = function;
        function_count++;
    }
    return function;
}

struct site *site_on(struct function *function, uint64_t device_id) {
    struct site *site = function->sites;
    while (site && site->device_id != device_id)
        site = site->next;
    if (!site && (site = malloc(sizeof *site))) {
        *site = (struct site){.device_id = device_id, .spacing = FIRST_SPACING, .next = function->sites};
        function->sites = site;
    }
    return site;
}

bool site_describe(struct site *site, const struct function *function, cl_kernel kernel, const struct queue *queue) {
    if (described_count + 1 >= MAX_SITES)
        return false;
    pthread_mutex_unlock(&state_lock);
    uint64_t start = host_time();
#define KERNEL_NUMBER(type, name) QUERY_NUMBER(type, next.clGetKernelWorkGroupInfo, kernel, queue->device, name)
    uint64_t largest = KERNEL_NUMBER(size_t, CL_KERNEL_WORK_GROUP_SIZE);
    uint64_t local_mem = KERNEL_NUMBER(cl_ulong, CL_KERNEL_LOCAL_MEM_SIZE);
    uint64_t private_mem = KERNEL_NUMBER(cl_ulong, CL_KERNEL_PRIVATE_MEM_SIZE);
#undef KERNEL_NUMBER
    size_t required[3] = {0};
    cl_int status = next.clGetKernelWorkGroupInfo(kernel, queue->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                                  sizeof required, required, NULL);
    pthread_mutex_lock(&state_lock);

    if (!site->number && status == CL_SUCCESS && described_count + 1 < MAX_SITES) {
        mail_begin(SAY_KERNEL);
        mail_words((const uint64_t[]){described_count + 1, function->program, site->device_id}, 3);
        mail_text(function->name);
        mail_words((const uint64_t[]){largest, local_mem, private_mem}, 3);
        mail_size(size_of(3, required));
        if (mail_send())
            site->number = ++described_count;
        site->bound = local_mem >= LEAST_LOCAL_MEM || required[0];
        site->largest = largest;
    }
    mail_spend(start);
    return site->number != 0;
}

/* The numbers and notices belong to the parent's connection. */
AFTER_FORK(forget_sites) {
    for (size_t i = 0; function_count > 0 && i < COUNT(functions); i++)
        for (struct function *function = functions[i]; function; function = function->chain)
            for (struct site *site = function->sites; site; site = site->next)
                *site = (struct site){.device_id = site->device_id, .spacing = FIRST_SPACING, .next = site->next};
    described_count = 0;
}
