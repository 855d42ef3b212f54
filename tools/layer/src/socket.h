/* A stream socket that is safe inside someone else's process: it raises no
 * signal, never waits for ever, and notices if its descriptor was taken over. */
#ifndef TUNEDB_SOCKET_H
#define TUNEDB_SOCKET_H

#include <stdbool.h>
#include <stddef.h>

/* Connects to a name in Linux's abstract namespace, served by the same user. */
bool socket_open(const char *name);
bool socket_send(const void *data, size_t bytes);
/* A descriptor that comes with the bytes is put in *passed, unless that is NULL. */
bool socket_receive(void *data, size_t bytes, int *passed);
void socket_close(void);

#endif
