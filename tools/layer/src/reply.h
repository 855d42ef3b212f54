/* A reply of any length: its length in words, and then fields as in a message. */
#ifndef TUNEDB_REPLY_H
#define TUNEDB_REPLY_H

#include "layer.h"

struct reply {
    char *bytes; /* to be freed; NULL if the reply is empty */
    size_t length, taken;
};

/* Fields are taken in order, and those past the end are zero. */
uint64_t reply_word(struct reply *reply);
struct size reply_size(struct reply *reply);
char *reply_text(struct reply *reply); /* to be freed; NULL if it is cut short or there is no memory */

#endif
