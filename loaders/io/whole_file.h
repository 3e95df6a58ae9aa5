#pragma once

#include "model/core/text.h"

/* Appends a plain file of at most `most` bytes. On failure errno says why. */
bool whole_file_read(const char *path, size_t most, Text *out);
