/* The layer's two locks. No thread waits for one while it holds the other, nor
 * calls OpenCL with either, because a driver may run the program's callbacks at
 * any time. Both are held across fork, so a child finds the state whole. */
#ifndef TUNEDB_LOCK_H
#define TUNEDB_LOCK_H

#include <pthread.h>
#include <stdbool.h>

/* wire_lock guards the socket, and state_lock all the rest. */
extern pthread_mutex_t state_lock, wire_lock;

/* Reports whether both locks come free within a second. They may not at exit,
 * which a signal handler can call on a thread that holds one. */
bool locks_are_free(void);

/* Defines a function that runs in the child after each fork, to drop what belongs to the parent. */
#define AFTER_FORK(name) \
    static void name(void); \
    static __attribute__((constructor)) void register_##name(void) { pthread_atfork(NULL, NULL, name); } \
    static void name(void)

#endif
