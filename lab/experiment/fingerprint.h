/* Hashes that change when a result could: of a benchmark's files, and of what runs them. */
#pragma once

#include "model/harness/harness.h"

uint64_t fingerprint_text(const char *text, uint64_t seed); /* accepts NULL */
uint64_t fingerprint_strings(Strings strings, uint64_t seed);
/* A file with the libraries beside it, if it is a .NET program; or all that is below a folder. */
uint64_t fingerprint_path(const char *path, uint64_t seed);
/* Whether a word of a command names code, and not a file that the command may write. */
bool fingerprint_names_code(const char *word);
/* The files, of which the first is looked up in PATH; the installed runtimes; the inherited
 * variables that a runtime reads; and the processor. Relative paths start at `folder`. */
uint64_t fingerprint_of_setup(Strings files, Strings environment, const char *folder);
