#include "loaders/clr/metadata/native_format.h"

enum { LONGEST_NUMBER = 5, BLOCK = 16 };

/* The low bits that are set count the bytes that follow. */
static uint32_t read_number(Cursor *cursor, unsigned *bits)
{
    uint32_t first = cursor_u8(cursor);
    unsigned length = 1;
    while (first >> (length - 1) & 1)
        length++;
    cursor->failed |= length > LONGEST_NUMBER;
    *bits = length < LONGEST_NUMBER ? 7 * length : 32;
    if (length >= LONGEST_NUMBER)
        return cursor_u32(cursor);
    return (first | (uint32_t)cursor_uint(cursor, length - 1) << 8) >> length;
}

uint32_t native_format_number(Cursor *cursor)
{
    unsigned bits = 0;
    return read_number(cursor, &bits);
}

static int64_t read_signed(Cursor *cursor)
{
    unsigned bits = 0;
    int64_t value = read_number(cursor, &bits);
    return value >> (bits - 1) ? value - ((int64_t)1 << bits) : value;
}

uint32_t native_format_nibbles(Cursor *cursor, size_t *half)
{
    enum { MORE = 8, MOST_NIBBLES = 11 };
    uint32_t value = 0;
    for (int left = MOST_NIBBLES; left && !cursor->failed; left--) {
        unsigned nibble = (*half)++ & 1 ? cursor->data[cursor->pos - 1] >> 4 : cursor_u8(cursor);
        value = value << 3 | (nibble & 7);
        if (!(nibble & MORE))
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* The nth of the offsets at `base`, which count from there. */
static uint64_t read_offset(Cursor *cursor, size_t base, unsigned size_code, uint64_t n)
{
    size_t width = (size_t)1 << MIN(size_code, 2U);
    native_format_seek(cursor, base + n * width);
    return base + cursor_uint(cursor, width);
}

uint32_t native_format_array_length(Cursor array)
{
    return native_format_number(&array) >> 2;
}

/* Each block of elements is a binary tree on the low bits of the index. */
bool native_format_array_seek(Cursor *array, uint32_t index)
{
    enum { HAS_LEFT = 1, HAS_RIGHT = 2 };
    uint32_t header = native_format_number(array);
    if (index >= header >> 2)
        return false;
    native_format_seek(array, read_offset(array, array->pos, header & 3, index / BLOCK));
    for (uint32_t bit = BLOCK / 2; bit && !array->failed; bit /= 2) {
        size_t start = array->pos;
        uint32_t node = native_format_number(array);
        if (index & bit && node & HAS_RIGHT)
            native_format_seek(array, (uint64_t)start + (node >> 2));
        else if (index & bit || !(node & HAS_LEFT))
            return !array->failed && node == index % BLOCK << 2;
    }
    return !array->failed;
}

bool native_format_list_entries(Cursor table, IdList *positions)
{
    unsigned header = cursor_u8(&table);
    uint64_t buckets = (uint64_t)1 << (header >> 2);
    /* The buckets follow each other, so they are read as one. */
    uint64_t end = read_offset(&table, 1, header & 3, MIN(buckets, table.size));
    native_format_seek(&table, read_offset(&table, 1, header & 3, 0));
    while (table.pos < end && !table.failed) {
        cursor_u8(&table); /* a byte of the hash */
        int64_t position = (int64_t)table.pos;
        position += read_signed(&table);
        table.failed |= position < 0 || position >= (int64_t)table.size;
        ARRAY_PUSH(*positions, (uint32_t)position);
    }
    return !table.failed;
}
