/* Plain LZ77 Xpress, as [MS-XCA] specifies it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads and copies go in whole words, so both buffers need this much room past their ends. */
enum { XPRESS_SLACK = 64 };

/* Unpacks the first `wanted` bytes. False when the stream is damaged or holds fewer. */
bool xpress_unpack(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t wanted);
