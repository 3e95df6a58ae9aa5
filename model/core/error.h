/* A message says where, what is wrong, and what to do next. Only the front end prints it. */
#pragma once

#include <stdbool.h>

#include "model/core/arena.h"

typedef struct {
    char message[1024];
} Error;

/* Returns false, so that a failing function can end in `return error_set(...)`. */
PRINTF_LIKE(2, 3) bool error_set(Error *error, const char *format, ...);
/* Puts "place: " before the message, and returns false. */
bool error_at(Error *error, const char *place);
