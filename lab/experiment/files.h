/* Small chores with files and folders. Where one fails, errno says why. */
#pragma once

#include "model/core/text.h"

NEVER_NULL const char *folder_of(const char *path, Arena *arena);
/* `path` as seen from `folder`; both are real paths. */
NEVER_NULL const char *relative_path(const char *folder, const char *path, Arena *arena);
const char *own_program(Arena *arena); /* the running clrlens; NULL on failure */
bool file_exists(const char *path);

bool make_folders(const char *path);
void remove_tree(const char *path);
/* The file appears whole or not at all. */
bool replace_file(const char *path, Slice bytes);

/* The text with each `placeholder` replaced. */
NEVER_NULL const char *filled_in(const char *text, const char *placeholder, const char *value,
                                 Arena *arena);
