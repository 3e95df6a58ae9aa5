/* Each distinct run of bytes is stored once, so equal ids mean equal text. Id 0 is "". */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

typedef struct Names Names;
typedef uint32_t NameId;

NEVER_NULL Names *names_new(void);
/* Each zero byte becomes ?, so that a name is as long as a C string as it is as a slice. */
NEVER_NULL Names *names_new_of_strings(void);
/* The same, for several threads at once. Which id a name gets then depends on their timing, so no
 * result may depend on the order of ids: use names_compare. */
NEVER_NULL Names *names_new_shared(void);
/* For what is looked up millions of times. Equal 64-bit hashes count as equal bytes, which spares
 * two cache misses; among a million entries, two are confused with a chance of 3 in 100 million. */
NEVER_NULL Names *names_new_by_hash(void);
void names_free(Names *names);                 /* accepts NULL */
NameId names_intern(Names *names, Slice text); /* copies the text; ids count up from 1 */
int names_compare(const Names *names, NameId a, NameId b); /* as strcmp */
size_t names_count(const Names *names);
/* Both are valid until names_free. The bytes are aligned to 8. */
NEVER_NULL const char *names_text(const Names *names, NameId id);
Slice names_slice(const Names *names, NameId id);
