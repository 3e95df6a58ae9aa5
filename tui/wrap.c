#include "tui/wrap.h"

#include <ctype.h>
#include <string.h>

enum { HANGING_INDENT = 2, WIDEST_LABEL = 16, NARROWEST = 8 };

/* As in "279 ns". */
static bool is_before_a_unit(Slice text, size_t blank)
{
    size_t letters = 0;
    while (blank + 1 + letters < text.len && isalpha((unsigned char)text.data[blank + 1 + letters]))
        letters++;
    return blank > 0 && isdigit((unsigned char)text.data[blank - 1]) && letters > 0 &&
           letters <= 2 && (text.data[blank + letters] == 's' || text.data[blank + letters] == 'B');
}

/* As much as fits, up to a blank. A word is split only when a new row could not hold it. */
static Slice next_piece(Slice text, int room, int room_of_new_row)
{
    Slice piece = display_head(text, room);
    if (piece.len == text.len)
        return piece;
    size_t blank = piece.len;
    while (blank > 0 && (text.data[blank] != ' ' || is_before_a_unit(text, blank)))
        blank--;
    Slice word = slice_from(text, blank + (text.data[blank] == ' '));
    word = slice_until(word, slice_find(word, " "));
    bool makes_progress = blank > 0 || room < room_of_new_row;
    return makes_progress && display_width(word) <= room_of_new_row ? slice_until(text, blank)
                                                                    : piece;
}

/* Below the value of a line with a label, and at the margin for whole sentences. */
static int hang_of(const Lines *lines, const Line *line)
{
    if (line->hang || !line->span_count)
        return line->hang;
    const Span *spans = &lines->spans.items[line->first_span];
    Slice first = slice_of(spans[0].text);
    if (line->span_count > 1 && slice_ends(first, " ") && first.len <= WIDEST_LABEL)
        return display_width(first);
    bool is_prose = slice_ends(slice_of(spans[line->span_count - 1].text), ".");
    return (int)strspn(spans[0].text, " ") + (is_prose ? 0 : HANGING_INDENT);
}

void wrap_lines(const Lines *lines, size_t first, size_t end, int width, Charset charset,
                Lines *out)
{
    width = MAX(width, NARROWEST);
    Text safe = {0};
    for (size_t line = first; line < end; line++) {
        const Line *which = &lines->lines.items[line];
        int room = width;
        int hang = hang_of(lines, which);
        hang = hang < width / 2 ? hang : HANGING_INDENT;
        lines_add(out, TONE_PLAIN, "%s", "");
        for (size_t i = 0; i < which->span_count; i++) {
            const Span *span = &lines->spans.items[which->first_span + i];
            text_clear(&safe);
            display_add(&safe, slice_of(span->text), charset);
            for (Slice rest = text_slice(&safe); rest.len;) {
                Slice piece = next_piece(rest, room, width - hang);
                lines_extend(out, span->tone, "%.*s", (int)piece.len, piece.data);
                room -= display_width(piece);
                rest = slice_from(rest, piece.len);
                if (rest.len) {
                    rest = slice_from(rest, rest.data[0] == ' ');
                    lines_add(out, TONE_PLAIN, "%*s", hang, "");
                    room = width - hang;
                }
            }
        }
    }
    text_free(&safe);
}
