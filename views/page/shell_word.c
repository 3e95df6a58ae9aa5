#include "views/page/shell_word.h"

#include <string.h>

#include "model/core/unicode.h"

static bool holds_controls(const char *word)
{
    for (Slice rest = slice_of(word); rest.len;) {
        uint32_t code = utf8_next(&rest);
        if (unicode_is_control(code) || code == REPLACEMENT_CHARACTER)
            return true;
    }
    return false;
}

void shell_word_add(Text *out, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,%@";
    text_separate(out, " ");
    if (*word && !word[strspn(word, harmless)]) {
        text_add(out, word);
        return;
    }
    bool escaped = holds_controls(word);
    text_add(out, escaped ? "$'" : "'");
    for (const char *c = word; *c; c++) {
        if (escaped && !strchr(harmless, *c))
            text_printf(out, "\\%03o", (unsigned char)*c);
        else if (*c == '\'')
            text_add(out, "'\\''");
        else
            text_add_char(out, *c);
    }
    text_add_char(out, '\'');
}
