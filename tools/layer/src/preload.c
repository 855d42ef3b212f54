/* The way in through LD_PRELOAD, for a loader without layers. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

typedef void *(*dlsym_function)(void *, const char *);

/* Returns the C library's dlsym, which this file hides. */
static dlsym_function libc_dlsym(void) {
    /* Its version since glibc 2.34, and its first on x86-64 and on AArch64. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static _Atomic(dlsym_function) found;
    for (size_t i = 0; !found && i < COUNT(versions); i++)
        found = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

/* The functions that the program would have called without this library. */
static cl_icd_dispatch loader;
static atomic_bool loader_known;

/* Takes the loader's functions from a library or its dependencies, unless the
 * loader is known. Reports whether it is known now. */
static bool adopt_loader(void *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (loader_known)
        return true;
    cl_icd_dispatch found = {0};
#define FIND(name) found.name = libc_dlsym()(library, #name);
#define FIND_HOOKED(type, name, params, args) FIND(name)
    FIND(clEnqueueNDRangeKernel)
    if (!found.clEnqueueNDRangeKernel || found.clEnqueueNDRangeKernel == clEnqueueNDRangeKernel)
        return false;
    HOOKS(FIND_HOOKED)
    FIND(clCreateBuffer)
    FIND(clGetMemObjectInfo)
    FIND(clGetSamplerInfo)
    FIND(clReleaseKernel)
    FIND(clReleaseMemObject)
    FIND(clReleaseProgram)
    FIND(clSetEventCallback)
    FIND(clFlush)
    FIND(clGetDeviceInfo)
    FIND(clGetImageInfo)
    FIND(clGetKernelInfo)
    FIND(clGetKernelWorkGroupInfo)
    FIND(clGetProgramBuildInfo)
    FIND(clRetainEvent)
    FIND(clReleaseEvent)
#undef FIND_HOOKED
#undef FIND
    /* The program may close the loader and open it again; it must not move. */
    Dl_info place;
    if (dladdr(found.clEnqueueNDRangeKernel, &place))
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    pthread_mutex_lock(&lock);
    if (!loader_known)
        loader = found;
    loader_known = true;
    pthread_mutex_unlock(&lock);
    return true;
}

struct nth_library {
    size_t skip;
    char *path;
};

static int find_nth(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    struct nth_library *nth = data;
    if (nth->skip-- > 0)
        return 0;
    nth->path = strdup(library->dlpi_name);
    return 1;
}

/* Finds the loader. RTLD_NEXT misses one that came in with a plug-in, such as a
 * Python module, so every loaded library is asked. Each is opened outside
 * dl_iterate_phdr, which holds a lock of the dynamic linker. */
static bool find_loader(void) {
    if (adopt_loader(RTLD_NEXT))
        return true;
    for (size_t i = 0; !loader_known; i++) {
        struct nth_library nth = {.skip = i};
        if (!dl_iterate_phdr(find_nth, &nth))
            break;
        void *library = nth.path ? dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        free(nth.path);
        if (library) {
            adopt_loader(library);
            dlclose(library);
        }
    }
    return loader_known;
}

/* A program needs a context before it calls a hooked function, so a loader with
 * layers has taken the route by then. */
static __attribute__((cold)) bool start(void) {
    if (!loader_known && !find_loader())
        return false;
    take_route(ROUTE_PRELOAD, &loader, sizeof loader / sizeof(void *));
    return true;
}

#define STAND_IN(type, name, params, args) \
    EXPORTED type CL_API_CALL name params { \
        if (!((loader_known && route_taken != ROUTE_NONE) || start()) || !loader.name) \
            return _Generic((type)0, cl_int : CL_INVALID_OPERATION, default : NULL); \
        return route_taken == ROUTE_PRELOAD ? hook_##name args : loader.name args; \
    }
HOOKS(STAND_IN)
#undef STAND_IN

/* Returns this library's stand-in where a program asks the loader for a hooked
 * function, and NULL otherwise. */
static __attribute__((noinline)) void *stand_in_for(void *library, const char *symbol) {
    if (library == RTLD_DEFAULT || library == RTLD_NEXT || strncmp(symbol, "cl", 2) != 0)
        return NULL;
#define MATCH(type, name, params, args) \
    if (strcmp(symbol, #name) == 0 && adopt_loader(library)) \
        return loader.name && libc_dlsym()(library, symbol) == (void *)loader.name ? (void *)name : NULL;
    HOOKS(MATCH)
#undef MATCH
    return NULL;
}

/* Preloading does not reach a program that opens the loader and looks its
 * functions up, so dlsym is hooked too. The C library reads RTLD_NEXT and
 * RTLD_DEFAULT relative to its caller: the last call must be a jump, which the
 * build's -O2 makes it and a test checks. */
EXPORTED void *dlsym(void *library, const char *symbol) {
    void *stand_in = stand_in_for(library, symbol);
    if (stand_in)
        return stand_in;
    return libc_dlsym()(library, symbol);
}
