/* The program objects of the process. tunedb is told of each one's source,
 * options and directory before the driver builds it, so that it reads the same
 * headers and analyses while the driver compiles. */
#ifndef TUNEDB_PROGRAM_H
#define TUNEDB_PROGRAM_H

#include "layer.h"

/* Returns tunedb's number for the program's latest build, or zero if its code is
 * unknown. Equal builds have one number, whether from source or from a binary. */
uint64_t program_number(cl_program program);

#endif
