/* A private temporary folder that goes away with this process, however it ends. */
#pragma once

#include <sys/types.h>

#include "model/core/error.h"

typedef struct {
    char *path;
    pid_t sweeper;
    int lifeline;
} Scratch;

Scratch *scratch_create(Error *error); /* NULL on failure */
void scratch_remove(Scratch *scratch);
