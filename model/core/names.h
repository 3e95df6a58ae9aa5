/* Each distinct run of bytes is stored once, so equal ids mean equal text. Id 0 is "". */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

typedef struct Names Names;
typedef uint32_t NameId;

NEVER_NULL Names *names_new(void);
/* Each zero byte becomes ?, so that a name is as long as a C string as it is as a slice. */
NEVER_NULL Names *names_new_of_strings(void);
void names_free(Names *names);                 /* accepts NULL */
NameId names_intern(Names *names, Slice text); /* copies the text; ids count up from 1 */
size_t names_count(const Names *names);
/* Both are valid until names_free. The bytes are aligned to 8. */
NEVER_NULL const char *names_text(const Names *names, NameId id);
Slice names_slice(const Names *names, NameId id);
