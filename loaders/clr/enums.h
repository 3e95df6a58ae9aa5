/* The names of an event's enumerated values. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

/* Choices are words such as "1=Induced". "&0x380:0x80=Name" applies when the value's bits under the
 * mask have that value, and "&0x8=Name" when those bits are set. */

const char *enum_of_runtime(Slice name); /* its choices; NULL when we do not know it */
/* Appends the names that apply, with | between them, and then any bits that are left. Appends
 * nothing if no name applies. */
void enum_describe(const char *choices, uint64_t value, Text *out);
