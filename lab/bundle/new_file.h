/* A file that appears whole or not at all, and never in the place of another. */
#pragma once

#include "model/core/error.h"
#include "model/core/text.h"

typedef struct {
    int fd, folder;
    const char *path;
    Text temporary; /* its name meanwhile, where the file system has no nameless files */
} NewFile;

/* Borrows the path. The working folder may change afterwards. */
bool new_file_open(NewFile *file, const char *path, Error *error);
bool new_file_write(NewFile *file, Slice bytes, Error *error);
bool new_file_keep(NewFile *file, Error *error);
void new_file_close(NewFile *file); /* after a successful open, whether it was kept or not */
