/* A private temporary folder that goes away with this process, however it ends. */
#pragma once

#include "lab/process/cleanup.h"
#include "model/core/error.h"

typedef struct {
    char *path;
    Cleanup removal;
} Scratch;

Scratch *scratch_create(const char *parent, Error *error); /* NULL on failure */
void scratch_remove(Scratch *scratch);                     /* accepts NULL */
/* Leaves the folder to whoever uses it now, and frees the rest. */
void scratch_abandon(Scratch *scratch);
