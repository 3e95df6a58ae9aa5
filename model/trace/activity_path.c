#include "model/trace/activity_path.h"

#include <endian.h>

enum { LARGEST_NIBBLE_NUMBER = 10, OVERFLOW_PREFIX = 11, ONE_BYTE = 12 };

static unsigned nibble_at(const uint8_t *id, size_t at)
{
    return at % 2 ? id[at / 2] & 15U : id[at / 2] >> 4;
}

/* An EventSource packs a path into 12 bytes, and signs it with a sum and the process id. That id is
 * the one inside a container, so only its size is checked. */
ActivityPath activity_path_read(Slice bytes)
{
    enum { SIGNATURE = 0x599D99AD, PID_BITS = 22 };
    const uint8_t *id = (const uint8_t *)bytes.data;
    uint32_t words[4];
    if (bytes.len != sizeof words)
        return (ActivityPath){0};
    memcpy(words, id, sizeof words);
    uint32_t sum = le32toh(words[0]) + le32toh(words[1]) + le32toh(words[2]) + SIGNATURE;
    ActivityPath path = {.pid = sum ^ le32toh(words[3])};
    if (path.pid >> PID_BITS)
        return (ActivityPath){0};
    for (size_t at = 0; at < LONGEST_ACTIVITY_PATH && nibble_at(id, at);) {
        uint32_t number = nibble_at(id, at++);
        if (number == OVERFLOW_PREFIX) {
            path.overflows = true;
            continue;
        }
        if (number > LARGEST_NIBBLE_NUMBER) {
            size_t count = number - ONE_BYTE + 1;
            number = at % 2 ? nibble_at(id, at++) : 0;
            if (at + 2 * count > LONGEST_ACTIVITY_PATH)
                return (ActivityPath){0};
            for (size_t i = count; i-- > 0;)
                number = number << 8 | id[at / 2 + i];
            at += 2 * count;
        }
        path.numbers[path.length++] = number;
    }
    return path;
}
