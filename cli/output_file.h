/* Standard output, or a file that appears whole or not at all. */
#pragma once

#include <stdio.h>

#include "lab/replacement.h"
#include "model/core/error.h"

typedef struct {
    FILE *stream;
    Replacement file; /* without a path for standard output */
} OutputFile;

bool output_open(OutputFile *output, const char *path, Error *error);
bool output_close(OutputFile *output, Error *error);
