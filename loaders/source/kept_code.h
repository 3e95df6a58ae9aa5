/* The events in which `collect` keeps the lines and the bytes of code. man/clrlens-formats.5 has
 * their layouts. */
#pragma once

#define KEPT_CODE_PROVIDER "Clrlens.Code"

typedef enum {
    KEPT_SOURCE_FILE = 1,
    KEPT_METHOD_LINES,
    KEPT_CODE_BYTES,
    KEPT_CODE_CALLS
} KeptEventId;
