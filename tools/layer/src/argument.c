#include "argument.h"

#include <string.h>

static __attribute__((noinline)) bool grow(struct arguments *arguments, cl_uint index) {
    cl_uint room = 2 * index + 16;
    struct argument *grown = realloc(arguments->at, room * sizeof *grown);
    if (!grown)
        return false;
    memset(grown + arguments->room, 0, (room - arguments->room) * sizeof *grown);
    arguments->at = grown;
    arguments->room = room;
    return true;
}

static __attribute__((noinline)) void copy_any(struct argument *argument, size_t size, const void *value) {
    argument->word = 0;
    void *room = size <= sizeof argument->word ? &argument->word : realloc(argument->longer, size);
    if (!room) {
        argument->kind = ARGUMENT_UNSET;
        return;
    }
    if (room != &argument->word)
        argument->longer = room;
    memcpy(room, value, size);
}

void arguments_set(struct arguments *arguments, cl_uint index, enum argument_kind kind, size_t size,
                   const void *value) {
    if (index >= arguments->room && !grow(arguments, index))
        return;
    while (arguments->count <= index)
        arguments->at[arguments->count++].kind = ARGUMENT_UNSET;
    arguments->changed = true;
    struct argument *argument = &arguments->at[index];
    argument->kind = kind;
    argument->size = size;
    argument->word = 0;
    /* The usual sizes are copied without a call. */
    if (value && size == sizeof(uint32_t))
        memcpy(&argument->word, value, sizeof(uint32_t));
    else if (value && size == sizeof(uint64_t))
        memcpy(&argument->word, value, sizeof(uint64_t));
    else if (value)
        copy_any(argument, size, value);
}

void arguments_clear(struct arguments *arguments) {
    /* Room is made with the kernel, because a program may time the setting of its arguments. */
    if (!arguments->room)
        grow(arguments, 0);
    arguments->count = 0;
    arguments->changed = true;
}

static bool may_be_number(const struct argument *argument) {
    return argument->kind == ARGUMENT_BYTES && argument->size <= sizeof argument->word;
}

uint64_t *arguments_as_words(const struct arguments *arguments) {
    uint64_t *words = calloc(2 * (size_t)arguments->count + 1, sizeof *words);
    for (size_t i = 0; words && i < arguments->count; i++) {
        if (may_be_number(&arguments->at[i])) {
            words[2 * i] = arguments->at[i].size;
            words[2 * i + 1] = arguments->at[i].word;
        }
    }
    return words;
}

double argument_number(const struct arguments *arguments, struct decisive which) {
    if (which.index >= arguments->count || !may_be_number(&arguments->at[which.index]))
        return 0;
    const struct argument *argument = &arguments->at[which.index];
    union {
        uint64_t u64;
        uint32_t u32;
        uint16_t u16;
        uint8_t u8;
        float f32;
        double f64;
    } as = {argument->word};
    bool is_signed = which.reading == READ_SIGNED, is_float = which.reading == READ_FLOAT;
    switch (argument->size) {
    case sizeof(uint8_t):
        return is_signed ? (int8_t)as.u8 : as.u8;
    case sizeof(uint16_t):
        return is_signed ? (int16_t)as.u16 : as.u16;
    case sizeof(uint32_t):
        return is_float ? (double)as.f32 : is_signed ? (double)(int32_t)as.u32 : (double)as.u32;
    default:
        return is_float ? as.f64 : is_signed ? (double)(int64_t)as.u64 : (double)as.u64;
    }
}

uint16_t bucket_of(double number) {
    enum { FRACTION_BITS = 52 };
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return number > -0.25 && number < 0.25 ? 0 : (uint16_t)(bits >> FRACTION_BITS);
}
