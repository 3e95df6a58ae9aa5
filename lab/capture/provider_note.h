/* A runtime's stream does not say what was asked for, so a trace without exceptions could not tell
 * whether any were thrown. The note is the declaration of an event that never comes, which other
 * readers pass over. */
#pragma once

#include "lab/ipc/providers.h"

/* Appends NAME:KEYWORDS:LEVEL for each. Arguments are left out, since they can hold secrets. */
void provider_note_spell(const Providers *providers, Text *out);
/* Appends the block that holds that text, for a file of this version that has `offset` bytes. */
void provider_note_encode(Slice text, unsigned version, uint64_t offset, Text *out);
