#pragma once

#include "model/core/text.h"

/* Appends a symbol without what changes from build to build: IL2CPP's and Rust's hashes, and the
 * suffixes of a compiler's clones, as in f.isra.0. Returns whether anything was left out. */
bool stable_name_spell(Text *out, Slice symbol);
