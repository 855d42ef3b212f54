#include "wire.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lock.h"
#include "mail.h"
#include "socket.h"

_Atomic int wire_state = NOT_CONNECTED;

/* The question that is being written. */
static struct {
    char *bytes;
    size_t length, room;
} out;

static int saved_errno, saved_cancel_state;
static uint64_t locked_at;

static void lock(void) {
    int error = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&wire_lock);
    locked_at = host_time();
    saved_errno = error;
    saved_cancel_state = cancel_state;
}

static void unlock(void) {
    int error = saved_errno, cancel_state = saved_cancel_state;
    mail_spend(locked_at);
    pthread_mutex_unlock(&wire_lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}

static void give_up(void) {
    socket_close();
    wire_state = TASK_NONE;
    out.length = 0;
}

static void put(const void *bytes, size_t length) {
    if (wire_state == TASK_NONE || length == 0)
        return;
    if (out.length + length > out.room) {
        size_t room = 2 * (out.length + length);
        char *grown = realloc(out.bytes, room);
        if (!grown) {
            give_up();
            return;
        }
        out.bytes = grown;
        out.room = room;
    }
    memcpy(out.bytes + out.length, bytes, length);
    out.length += length;
}

void wire_word(uint64_t word) { put(&word, sizeof word); }

void wire_size(struct size size) { put(size.extent, sizeof size.extent); }

void wire_words(const uint64_t *words, size_t count) { put(words, count * sizeof *words); }

void wire_bytes(const void *bytes, size_t length) {
    wire_word(length);
    put(bytes, length);
}

void wire_text(const char *text) { wire_bytes(text, text ? strlen(text) : 0); }

static void open_question(enum message type) {
    wire_word(type);
    wire_word(0);
}

static void exchange(void *reply, size_t bytes, int *passed) {
    uint64_t length = out.length - 2 * sizeof length;
    if (wire_state != TASK_NONE)
        memcpy(out.bytes + sizeof length, &length, sizeof length);
    if (wire_state == TASK_NONE || !socket_send(out.bytes, out.length) || !socket_receive(reply, bytes, passed)) {
        give_up();
        memset(reply, 0, bytes);
    }
    out.length = 0;
}

static void greet(void) {
    const char *name = secure_getenv("TUNEDB_LAYER_SOCKET");
    uint64_t task = TASK_NONE;
    int memory = -1;
    if (name && socket_open(name)) {
        open_question(ASK_HELLO);
        wire_word(WIRE_VERSION);
        wire_word(sizeof *mailbox);
        exchange(&task, sizeof task, &memory);
    }
    if (task != TASK_NONE && mail_open(memory))
        wire_state = (int)task;
    else
        give_up();
    if (memory >= 0)
        close(memory);
}

enum task wire_connect(void) {
    lock();
    if (wire_state == NOT_CONNECTED)
        greet();
    unlock();
    return (enum task)wire_state;
}

void wire_begin(enum message type) {
    wire_task();
    lock();
    mail_note_core();
    open_question(type);
}

void wire_ask(void *reply, size_t bytes) {
    exchange(reply, bytes, NULL);
    unlock();
}

uint64_t wire_ask_word(void) {
    uint64_t word;
    wire_ask(&word, sizeof word);
    return word;
}

struct reply wire_ask_long(void) {
    uint64_t words;
    exchange(&words, sizeof words, NULL);
    struct reply reply = {words ? calloc(words, sizeof words) : NULL, words * sizeof words, 0};
    if (words && (!reply.bytes || !socket_receive(reply.bytes, reply.length, NULL))) {
        give_up();
        free(reply.bytes);
        reply = (struct reply){0};
    }
    unlock();
    return reply;
}

bool wire_make_room(void) {
    wire_begin(ASK_ROOM);
    return wire_ask_word();
}

/* The child makes a connection of its own if it goes on to use OpenCL. */
AFTER_FORK(disconnect) {
    give_up();
    mailbox = NULL;
    wire_state = NOT_CONNECTED;
}
