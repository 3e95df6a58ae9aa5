/* The symbols, lines and code of an ELF image, from its binary and its debug file. A file with
 * another build id is never used. */
#pragma once

#include "loaders/native/finder.h"

/* The finder and the store must outlive it. */
NEVER_NULL NativeModule *elf_module_open(NativeStore *store, Finder *finder, const char *path,
                                         const char *build_id);
void elf_module_free(NativeModule *base);
