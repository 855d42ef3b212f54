/* The socket to the tunedb process that started the program. It carries the
 * questions that wait for a reply. One takes some 50 microseconds, so a launch
 * uses mail.h. tunedb reads all earlier mail before it answers.
 *
 * Once anything goes wrong, the task is TASK_NONE for good and the hooks pass
 * everything through. */
#ifndef TUNEDB_WIRE_H
#define TUNEDB_WIRE_H

#include "layer.h"
#include "protocol.h"
#include "reply.h"

enum { NOT_CONNECTED = -1 };

extern _Atomic int wire_state; /* a task, or NOT_CONNECTED */

enum task wire_connect(void);

/* Returns what tunedb wants done. The first call in a process connects. */
static inline enum task wire_task(void) {
    int state = wire_state;
    return state == NOT_CONNECTED ? wire_connect() : (enum task)state;
}

/* Reports whether this process has connected, without doing so. */
static inline bool wire_connected(void) { return wire_state > TASK_NONE; }

/* A question is wire_begin, its fields, and then wire_ask. The connection is
 * locked in between, so no OpenCL function may be called there. */
void wire_begin(enum message type);
void wire_word(uint64_t word);
void wire_words(const uint64_t *words, size_t count);
void wire_bytes(const void *bytes, size_t length);
void wire_size(struct size size);
void wire_text(const char *text); /* NULL is empty */

/* Ends a question and waits for the reply, which is all zeros if none came. */
void wire_ask(void *reply, size_t bytes);

/* The same, for a reply of one word. */
uint64_t wire_ask_word(void);

/* The same, for a reply of any length. It is empty if none came. */
struct reply wire_ask_long(void);

/* Waits until tunedb has read the mail, and reports whether it is still there. */
bool wire_make_room(void);

#endif
