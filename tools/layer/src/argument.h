/* The arguments that a kernel object was last given. OpenCL lets only one thread
 * at a time set them, and none launch meanwhile, so they need no lock. */
#ifndef TUNEDB_ARGUMENT_H
#define TUNEDB_ARGUMENT_H

#include "layer.h"
#include "protocol.h"

enum argument_kind {
    ARGUMENT_UNSET,
    ARGUMENT_BYTES, /* a number, a vector, a structure, or the handle of a buffer, image or sampler */
    ARGUMENT_NULL,  /* local memory of the given size, or a null buffer */
    ARGUMENT_SVM,   /* its bytes are a pointer to shared virtual memory */
};

struct argument {
    enum argument_kind kind;
    size_t size;
    uint64_t word; /* its bytes if they fit, filled up with zeros */
    void *longer;  /* its bytes if they do not */
};

struct arguments {
    struct argument *at;
    cl_uint count, room;
    bool changed; /* since a launch last cleared this */
};

static inline const void *argument_bytes(const struct argument *argument) {
    return argument->size > sizeof argument->word ? argument->longer : &argument->word;
}

void arguments_set(struct arguments *arguments, cl_uint index, enum argument_kind kind, size_t size, const void *value);
void arguments_clear(struct arguments *arguments);

/* Writes, for each argument, the size and the word of one that may be a number,
 * or two zeros. The result is to be freed, and is NULL if there is no memory. */
uint64_t *arguments_as_words(const struct arguments *arguments);

/* An argument that tells a kernel's scenarios apart. */
struct decisive {
    uint16_t index, reading;
};

/* Returns an argument's value as a number, or zero if it has none. */
double argument_number(const struct arguments *arguments, struct decisive which);

/* Returns a number's sign and binary exponent, or zero below a quarter. Two
 * numbers agree in this when tune.Bucket gives the same for both. */
uint16_t bucket_of(double number);

#endif
