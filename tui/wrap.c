#include "tui/wrap.h"

enum { HANGING_INDENT = 2, NARROWEST = 8 };

/* As much as fits, ending at a blank unless that would waste half of the room. */
static Slice next_piece(Slice text, int room)
{
    Slice piece = display_head(text, room);
    if (piece.len == text.len || text.data[piece.len] == ' ')
        return piece;
    size_t blank = slice_find_last(piece, ' ');
    return blank < piece.len && blank >= piece.len / 2 ? slice_until(piece, blank) : piece;
}

void wrap_lines(const Lines *lines, size_t first, size_t end, int width, Charset charset,
                Lines *out)
{
    width = MAX(width, NARROWEST);
    Text safe = {0};
    for (size_t line = first; line < end; line++) {
        const Line *which = &lines->lines.items[line];
        int room = width;
        int hang = which->hang && which->hang < width / 2 ? which->hang : HANGING_INDENT;
        lines_add(out, TONE_PLAIN, "%s", "");
        for (size_t i = 0; i < which->span_count; i++) {
            const Span *span = &lines->spans.items[which->first_span + i];
            text_clear(&safe);
            display_add(&safe, slice_of(span->text), charset);
            for (Slice rest = text_slice(&safe); rest.len;) {
                Slice piece = next_piece(rest, room);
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
