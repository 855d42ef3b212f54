#include "reply.h"

#include <string.h>

static const char *take(struct reply *reply, uint64_t length) {
    if (length > reply->length - reply->taken || !reply->bytes) {
        reply->taken = reply->length;
        return NULL;
    }
    reply->taken += length;
    return reply->bytes + reply->taken - length;
}

uint64_t reply_word(struct reply *reply) {
    uint64_t word = 0;
    const char *bytes = take(reply, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

struct size reply_size(struct reply *reply) {
    struct size size;
    for (size_t i = 0; i < COUNT(size.extent); i++)
        size.extent[i] = reply_word(reply);
    return size;
}

char *reply_text(struct reply *reply) {
    uint64_t length = reply_word(reply);
    const char *bytes = take(reply, length);
    return bytes ? strndup(bytes, length) : NULL;
}
