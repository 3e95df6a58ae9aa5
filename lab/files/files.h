/* Small chores with files and folders. Where one fails, errno says why. */
#pragma once

#include <stdio.h>

#include "loaders/io/json.h"
#include "model/core/error.h"
#include "model/core/text.h"

const char *file_real_path(const char *path, Arena *arena); /* absolute, without links; or NULL */
NEVER_NULL const char *file_folder(const char *path, Arena *arena);
/* `path` as seen from `folder`; both are real paths. */
NEVER_NULL const char *file_relative_path(const char *folder, const char *path, Arena *arena);
const char *file_own_program(Arena *arena); /* the running clrlens; NULL on failure */
bool file_exists(const char *path);
/* The error does not name the file. */
bool file_read_json(const char *path, JsonDocument *document, Error *error);
/* A file of /proc/PID, with a 0 after it; empty when it cannot be read. */
Slice file_of_process(uint64_t pid, const char *name, Arena *arena);
/* A number in /proc/sys/kernel; -1 when there is no such setting. */
long file_kernel_setting(const char *name);

FILE *file_temporary_stream(Error *error); /* on a nameless file; NULL on failure */

bool file_make_folders(const char *path);
void file_remove_tree(const char *path);
/* Sets the error from errno, with the advice that fits it, and returns false. */
bool file_write_error(Error *error, const char *path);

/* The text with each `placeholder` replaced. */
NEVER_NULL const char *file_fill_in(const char *text, const char *placeholder, const char *value,
                                    Arena *arena);
