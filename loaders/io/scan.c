#include "loaders/io/scan.h"

#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

Slice scan_word(Slice *text)
{
    size_t start = 0;
    while (start < text->len && is_blank(text->data[start]))
        start++;
    size_t end = start;
    while (end < text->len && !is_blank(text->data[end]))
        end++;
    Slice word = {text->data + start, end - start};
    *text = (Slice){text->data + end, text->len - end};
    return word;
}

Slice scan_last_word(Slice *text)
{
    size_t end = text->len;
    while (end > 0 && is_blank(text->data[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && !is_blank(text->data[start - 1]))
        start--;
    text->len = start;
    return (Slice){text->data + start, end - start};
}

bool scan_whole(Slice text, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        sum = sum * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (text.len == 0 || text.len > 19)
        return false;
    *value = sum;
    return true;
}

bool scan_hex(Slice text, uint64_t *value)
{
    size_t start = text.len > 2 && text.data[0] == '0' && text.data[1] == 'x' ? 2 : 0;
    uint64_t sum = 0;
    for (size_t i = start; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        unsigned letter = (unsigned)((text.data[i] | 0x20) - 'a');
        if (digit > 9 && letter > 5)
            return false;
        sum = sum << 4 | (digit <= 9 ? digit : letter + 10);
    }
    if (text.len == 0 || text.len - start > 16)
        return false;
    *value = sum;
    return true;
}

size_t scan_open_brackets(Slice text, size_t open)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c == '(' || c == '[' || c == '<' || c == '{')
            open++;
        else if (open && (c == ')' || c == ']' || c == '>' || c == '}'))
            open--;
    }
    return open;
}
