/* Makes numbered pieces on a second thread, a few before they are wanted. */
#pragma once

#include "model/core/text.h"

/* Runs beside the caller, so it may only read `context`. `piece` holds an old one to overwrite. */
typedef bool (*PieceMaker)(const void *context, size_t number, Text *piece, Text *scratch);

typedef struct ReadAhead ReadAhead;

/* Without `beside`, or when no thread can be had, each piece is made when it is taken. */
NEVER_NULL ReadAhead *read_ahead_start(PieceMaker make, const void *context, size_t count,
                                       bool beside);
/* Swaps `piece` for the next of the `count`, and returns what its maker did. */
bool read_ahead_take(ReadAhead *ahead, Text *piece);
void read_ahead_stop(ReadAhead *ahead); /* accepts NULL */
