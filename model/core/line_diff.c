/* Hirschberg's method, whose memory grows with the lines and not with their square. */
#include "model/core/line_diff.h"

#include "model/core/map.h"

/* Past this many pairs of lines, a changed stretch is shown as replaced whole. */
#define MOST_PAIRS 1e9

typedef struct {
    const Slice *lines;
    const uint64_t *hashes;
    size_t count;
} LineSpan;

static LineSpan part(LineSpan run, size_t from, size_t to)
{
    return (LineSpan){run.lines + from, run.hashes + from, to - from};
}

static void emit(LineSpan run, char sign, DiffLines *out)
{
    for (size_t i = 0; i < run.count; i++)
        ARRAY_PUSH(*out, (DiffLine){sign, run.lines[i]});
}

/* How many lines `a` shares with each start of `b`, or with each end. The caller frees it. */
static uint32_t *shared_lines(LineSpan a, LineSpan b, bool backwards)
{
    uint32_t *row = xcalloc(b.count + 1, sizeof *row);
    for (size_t i = 0; i < a.count; i++) {
        uint64_t hash = a.hashes[backwards ? a.count - 1 - i : i];
        uint32_t diagonal = 0;
        for (size_t j = 0; j < b.count; j++) {
            uint32_t above = row[j + 1];
            row[j + 1] = hash == b.hashes[backwards ? b.count - 1 - j : j] ? diagonal + 1
                                                                           : MAX(above, row[j]);
            diagonal = above;
        }
    }
    return row;
}

/* Where to cut `b` to go with the halves of `a`; SIZE_MAX when they share nothing. */
static size_t best_cut(LineSpan a, LineSpan b, size_t half)
{
    uint32_t *front = shared_lines(part(a, 0, half), b, false);
    uint32_t *back = shared_lines(part(a, half, a.count), b, true);
    size_t cut = SIZE_MAX;
    uint32_t most = 0;
    for (size_t j = 0; j <= b.count; j++) {
        if (front[j] + back[b.count - j] > most) {
            most = front[j] + back[b.count - j];
            cut = j;
        }
    }
    free(front);
    free(back);
    return cut;
}

static void compare(LineSpan a, LineSpan b, DiffLines *out)
{
    size_t head = 0;
    size_t tail = 0;
    while (head < MIN(a.count, b.count) && a.hashes[head] == b.hashes[head])
        head++;
    while (head + tail < MIN(a.count, b.count) &&
           a.hashes[a.count - 1 - tail] == b.hashes[b.count - 1 - tail])
        tail++;
    LineSpan old = part(a, head, a.count - tail);
    LineSpan new = part(b, head, b.count - tail);
    size_t half = (old.count + 1) / 2;
    size_t cut =
        (double)old.count * (double)new.count > MOST_PAIRS ? SIZE_MAX : best_cut(old, new, half);
    emit(part(a, 0, head), ' ', out);
    if (cut == SIZE_MAX) {
        emit(old, '-', out);
        emit(new, '+', out);
    } else {
        compare(part(old, 0, half), part(new, 0, cut), out);
        compare(part(old, half, old.count), part(new, cut, new.count), out);
    }
    emit(part(a, a.count - tail, a.count), ' ', out);
}

static uint64_t *hashes_of(const Slices *lines)
{
    uint64_t *hashes = xcalloc(lines->count + 1, sizeof *hashes);
    for (size_t i = 0; i < lines->count; i++)
        hashes[i] = map_hash_bytes(lines->items[i].data, lines->items[i].len, 0);
    return hashes;
}

void line_diff(const Slices *before, const Slices *after, DiffLines *out)
{
    static const Slice none;
    uint64_t *old = hashes_of(before);
    uint64_t *new = hashes_of(after);
    compare((LineSpan){before->count ? before->items : &none, old, before->count},
            (LineSpan){after->count ? after->items : &none, new, after->count}, out);
    free(old);
    free(new);
}
