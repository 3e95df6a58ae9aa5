#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Told how far a file has been read; `total` is 0 for a pipe. Returns false to cancel. */
typedef struct {
    bool (*report)(void *context, const char *path, uint64_t done, uint64_t total);
    void *context;
} Progress;
