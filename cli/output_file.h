/* Standard output, or a file that appears whole or not at all. */
#pragma once

#include <stdio.h>

#include "model/core/error.h"
#include "model/core/text.h"

typedef struct {
    FILE *stream;
    const char *path; /* NULL for standard output */
    Text temporary;   /* empty when writing straight to the stream */
} OutputFile;

bool output_open(OutputFile *output, const char *path, Error *error);
bool output_close(OutputFile *output, Error *error);
