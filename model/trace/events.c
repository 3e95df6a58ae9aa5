#include "model/trace/events.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { PATH_NIBBLES = 24, LARGEST_NIBBLE_NUMBER = 10, OVERFLOW_PREFIX = 11, ONE_BYTE = 12 };

const EventField *event_field_named(const EventFields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return &fields->items[i];
    return NULL;
}

static unsigned nibble_at(const uint8_t *id, size_t at)
{
    return at % 2 ? id[at / 2] & 15U : id[at / 2] >> 4;
}

/* An EventSource packs a path into 12 bytes, and signs it with a sum and the process id. That id is
 * the one inside a container, so only its size is checked. */
static bool add_path(const uint8_t *id, Text *out)
{
    enum { SIGNATURE = 0x599D99AD, PID_BITS = 22 };
    uint32_t words[4];
    memcpy(words, id, sizeof words);
    uint32_t sum = le32toh(words[0]) + le32toh(words[1]) + le32toh(words[2]) + SIGNATURE;
    if ((sum ^ le32toh(words[3])) >> PID_BITS || !nibble_at(id, 0))
        return false;
    char separator = '/';
    for (size_t at = 0; at < PATH_NIBBLES && nibble_at(id, at);) {
        unsigned code = nibble_at(id, at++);
        uint64_t number = code;
        if (code == OVERFLOW_PREFIX) {
            separator = '$';
            continue;
        }
        if (code > LARGEST_NIBBLE_NUMBER) {
            size_t bytes = code - ONE_BYTE + 1;
            number = at % 2 ? nibble_at(id, at++) : 0;
            if (at + 2 * bytes > PATH_NIBBLES)
                return false;
            for (size_t i = bytes; i-- > 0;)
                number = number << 8 | id[at / 2 + i];
            at += 2 * bytes;
        }
        text_printf(out, "%c%" PRIu64, separator, number);
        separator = '/';
    }
    return true;
}

void event_describe_activity(const uint8_t *id, Text *out)
{
    static const uint8_t guid_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t start = out->len;
    if (add_path(id, out))
        return;
    text_truncate(out, start);
    for (size_t i = 0; i < COUNT_OF(guid_order); i++)
        text_printf(out, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                    id[guid_order[i]]);
}
