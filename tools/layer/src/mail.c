#include "mail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct mailbox *mailbox;

/* The positions of the message that is being written, and of the one being read. */
static struct { uint64_t start, at, limit; } out;
static struct { uint64_t at, end; } in;

bool mail_open(int descriptor) {
    struct mailbox *mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED)
        return false;
    /* All pages but those of the later sites are brought in now, because a fault costs as much as a launch. */
    size_t used = offsetof(struct mailbox, sites) + 1;
    if (mmap(mapped, used, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return false;
    mailbox = mapped;
    return true;
}

/* Returns how many of the bytes at a position come before the ring wraps. */
static size_t before_wrap(uint64_t position, size_t length) {
    size_t room = RING_BYTES - position % RING_BYTES;
    return length < room ? length : room;
}

static void write_at(uint64_t position, const void *bytes, size_t length) {
    size_t first = before_wrap(position, length);
    memcpy(mailbox->out.bytes + position % RING_BYTES, bytes, first);
    memcpy(mailbox->out.bytes, (const char *)bytes + first, length - first);
}

static void put(const void *bytes, size_t length) {
    if (length > 0 && out.at + length <= out.limit)
        write_at(out.at, bytes, length);
    out.at += length;
}

void mail_words(const uint64_t *words, size_t count) { put(words, count * sizeof *words); }

void mail_word(uint64_t word) { put(&word, sizeof word); }

void mail_size(struct size size) { put(size.extent, sizeof size.extent); }

void mail_text(const char *text) {
    size_t length = text ? strlen(text) : 0;
    mail_word(length);
    put(text, length);
}

void mail_begin(enum message type) {
    out.start = out.at = mailbox->out.written;
    out.limit = mailbox->out.read + RING_BYTES;
    mail_words((const uint64_t[]){type, 0}, 2);
}

bool mail_send(void) {
    if (out.at > out.limit)
        return false;
    uint64_t length = out.at - out.start - 2 * sizeof length;
    write_at(out.start + sizeof length, &length, sizeof length);
    mailbox->out.written = out.at;
    return true;
}

void mail_take(void *bytes, size_t length) {
    if (length > in.end - in.at) {
        memset(bytes, 0, length);
        in.at = in.end;
        return;
    }
    size_t first = before_wrap(in.at, length);
    memcpy(bytes, mailbox->in.bytes + in.at % RING_BYTES, first);
    memcpy((char *)bytes + first, mailbox->in.bytes, length - first);
    in.at += length;
}

uint64_t mail_take_word(void) {
    uint64_t word;
    mail_take(&word, sizeof word);
    return word;
}

char *mail_take_text(void) {
    uint64_t length = mail_take_word();
    char *text = length <= in.end - in.at ? calloc(length + 1, 1) : NULL;
    if (text)
        mail_take(text, length);
    return text;
}

enum message mail_receive(void) {
    in.at = mailbox->in.read;
    in.end = mailbox->in.written;
    uint64_t type = mail_take_word(), length = mail_take_word();
    if (length < in.end - in.at)
        in.end = in.at + length;
    return (enum message)type;
}

void mail_discard(void) { mailbox->in.read = in.end; }
