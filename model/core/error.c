#include "model/core/error.h"

#include <stdio.h>

bool error_set(Error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    return false;
}

bool error_at(Error *error, const char *place)
{
    Error cause = *error;
    return error_set(error, "%.400s: %.600s", place, cause.message);
}
