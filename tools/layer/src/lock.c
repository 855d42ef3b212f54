#include "lock.h"

#include <time.h>

pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER, wire_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_both(void) {
    pthread_mutex_lock(&wire_lock);
    pthread_mutex_lock(&state_lock);
}

static void unlock_both(void) {
    pthread_mutex_unlock(&state_lock);
    pthread_mutex_unlock(&wire_lock);
}

static __attribute__((constructor)) void hold_across_fork(void) { pthread_atfork(lock_both, unlock_both, unlock_both); }

static bool comes_free(pthread_mutex_t *lock) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(lock, &deadline) == 0 && pthread_mutex_unlock(lock) == 0;
}

bool locks_are_free(void) { return comes_free(&state_lock) && comes_free(&wire_lock); }
