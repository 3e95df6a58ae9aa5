/* Runs git, with an argument vector and never through a shell. */
#pragma once

#include <stdint.h>

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/text.h"

/* The arguments end with NULL. The error holds git's own message. */
bool git_read(const char *folder, const char *const *arguments, Text *out, Error *error);
bool git_write(const char *folder, const char *const *arguments, int fd, Error *error);

typedef struct {
    const char *commit, *title;
    const char *blob; /* the file after it */
    int64_t committed;
} GitChange;

typedef ARRAY(GitChange) GitChanges;

bool git_head(const char *folder, Arena *arena, GitChange *head, Error *error);
/* The commits of the current branch that changed a file, newest first, across renames. A change
 * that was merged counts from its merge. `touching`, unless NULL, is a regular expression that
 * a changed line must match. */
bool git_changes(const char *folder, const char *file, const char *touching, size_t most,
                 Arena *arena, GitChanges *out, Error *error);
void git_parse_changes(Slice log, Arena *arena, GitChanges *out); /* from what that asks git for */
