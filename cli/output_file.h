/* Standard output, or a file that appears whole or not at all. */
#pragma once

#include <stdio.h>

#include "lab/files/new_file.h"

typedef struct {
    FILE *stream;
    NewFile file; /* without a path for standard output */
} OutputFile;

bool output_open(OutputFile *output, const char *path, bool is_private, Error *error);
bool output_close(OutputFile *output, Error *error);
