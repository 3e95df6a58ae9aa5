/* Where in the IL each CSE candidate occurs. The JIT's memory is read through /proc, so a layout
 * other than the expected one gives no places, and no crash. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The method that is being compiled, and the version of .NET that compiles it. */
typedef struct {
    const uint8_t *il;
    uint32_t il_size;
    long runtime;
} PlacedMethod;

/* Replaces what this thread noted. `descriptors` are in the order of the attempts. */
void places_note(PlacedMethod method, void *const *descriptors, size_t count);
/* Writes the "from" lines of shim.h. */
void places_write(FILE *out);
