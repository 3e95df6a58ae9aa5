/* libFuzzer's own changes mostly move the bytes that follow, which spoils a binary file, and seldom
 * make an extreme number in text. These two are mixed with them. */
#include <ctype.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static size_t replace_number(uint8_t *data, size_t size, size_t room, uint64_t *state)
{
    static const char *const extremes[] = {"0",
                                           "-1",
                                           "1",
                                           "65536",
                                           "2147483647",
                                           "2147483648",
                                           "4294967295",
                                           "4294967296",
                                           "9223372036854775807",
                                           "18446744073709551615",
                                           "1e18",
                                           "1e308",
                                           "-1e308",
                                           "1e-308",
                                           "0.5",
                                           "NaN",
                                           "null",
                                           "[]",
                                           "\"\"",
                                           "ffffffffffffffff"};
    size_t start = choose(state, size);
    while (start < size && !isdigit(data[start]))
        start++;
    while (start && isdigit(data[start - 1]))
        start--;
    size_t end = start;
    while (end < size && (isdigit(data[end]) || data[end] == '.'))
        end++;
    Slice number = slice_of(extremes[choose(state, COUNT_OF(extremes))]);
    size_t new_size = size - (end - start) + number.len;
    if (new_size > room)
        return size;
    memmove(data + start + number.len, data + end, size - end);
    memcpy(data + start, number.data, number.len);
    return new_size;
}

/* Near a byte that is in use, since much of a binary file is padding. */
static void change_in_place(uint8_t *data, size_t size, uint64_t *state)
{
    enum { TRIES = 32, WIDEST = 8 };
    size_t at = choose(state, size);
    for (int i = 0; i < TRIES && (data[at] == 0 || data[at] == 0xFF); i++)
        at = choose(state, size);
    at += choose(state, 2) * choose(state, WIDEST);
    at = MIN(at, size - 1);
    size_t width = (size_t)1 << choose(state, 4);
    width = MIN(width, size - at);
    if (choose(state, 2)) {
        LLVMFuzzerMutate(data + at, width, width);
        return;
    }
    memset(data + at, choose(state, 3) ? 0xFF : 0, width);
    data[at + width - 1] ^= choose(state, 2) ? 0x80 : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t state = seed;
    if (!size || choose(&state, 3) == 0)
        return LLVMFuzzerMutate(data, size, room);
    if (!memchr(data, 0, size))
        return replace_number(data, size, room, &state);
    change_in_place(data, size, &state);
    return size;
}
