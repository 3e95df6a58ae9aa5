#include "views/cost/listing.h"

#include <string.h>

#include "model/core/sort.h"

enum {
    LONGEST_WHOLE = 40, /* lines of a method; a longer one shows only what is near a cost */
    NEAR = 3,
};

static int in_source_order(const void *context, uint32_t a, uint32_t b)
{
    const LineCosts *costs = context;
    const LineCost *left = &costs->lines.items[a];
    const LineCost *right = &costs->lines.items[b];
    int order = COMPARE(costs->methods.items[right->source_method].cost.total,
                        costs->methods.items[left->source_method].cost.total);
    order = order ? order : COMPARE(left->source_method, right->source_method);
    order = order ? order : COMPARE(left->place.kind, right->place.kind);
    if (order || left->place.kind != PLACE_LINE)
        return order;
    order = strcmp(left->place.file.path, right->place.file.path);
    return order ? order : COMPARE(left->place.line, right->place.line);
}

const SourceText *cost_listing_source(const LinesState *state, const SourcePlace *place)
{
    NativeStore *store = state->profile.trace->native.store;
    return place->kind == PLACE_LINE ? store->source(store, &place->file) : NULL;
}

static void add_row(LinesState *state, LineCost line)
{
    const SourceText *source = cost_listing_source(state, &line.place);
    bool has_text = source && line.place.line - 1 < source->lines.count;
    ARRAY_PUSH(state->rows,
               (SourceRow){line, .text = has_text ? source->lines.items[line.place.line - 1]
                                                  : (Slice){0}});
}

typedef struct {
    uint32_t first, last;
} ShownLines;

static bool is_brace(const SourceText *source, uint32_t line)
{
    return line > 1 && line <= source->lines.count &&
           slice_is(slice_trim(source->lines.items[line - 1]), "{");
}

/* What to show around a line that has a cost. */
static ShownLines span_around(const LinesState *state, const LineCost *line)
{
    const Trace *trace = state->profile.trace;
    const SourceText *source = cost_listing_source(state, &line->place);
    SequencePoints points = place_points_of(trace, &trace->methods.items[line->method], NULL);
    uint32_t at = line->place.line;
    ShownLines method = {at, at};
    for (size_t i = 0; i < points.count; i++) {
        const SequencePoint *point = &points.items[i];
        if (point->line && point->file->path == line->place.file.path)
            method =
                (ShownLines){MIN(method.first, point->line), MAX(method.last, point->end_line)};
    }
    /* The signature has no code, nor has the opening brace in an optimised build. */
    if (is_brace(source, method.first))
        method.first--;
    else if (is_brace(source, method.first - 1))
        method.first -= 2;
    if (points.count && method.last - method.first < LONGEST_WHOLE)
        return method;
    ShownLines near = {at - MIN(at - 1, (uint32_t)NEAR), at + NEAR};
    return points.count ? (ShownLines){MAX(near.first, method.first), MIN(near.last, method.last)}
                        : near;
}

static void add_context(LinesState *state, LineCost like, uint32_t first, uint32_t last)
{
    like.cost = (SourceCost){0};
    last = (uint32_t)MIN((size_t)last, cost_listing_source(state, &like.place)->lines.count);
    for (like.place.line = first; like.place.line <= last; like.place.line++)
        add_row(state, like);
}

static bool is_in_same_listing(const LineCost *a, const LineCost *b)
{
    return a->source_method == b->source_method && a->place.kind == PLACE_LINE &&
           b->place.kind == PLACE_LINE && strcmp(a->place.file.path, b->place.file.path) == 0;
}

static void remove_shared_indent(SourceRow *rows, size_t count)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (rows[i].text.data && slice_trim(rows[i].text).len)
            least = MIN(least, strspn(rows[i].text.data, " \t"));
    for (size_t i = 0; i < count; i++)
        rows[i].indent = least;
}

void cost_listing_fill(LinesState *state, bool with_context)
{
    const LineCost *lines = state->costs.lines.items;
    size_t count = state->costs.lines.count;
    uint32_t *order = sort_new_ids(count, in_source_order, &state->costs);
    size_t first_row = 0;
    uint32_t shown = 0; /* the last line of this listing so far */
    uint32_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        const LineCost *line = &lines[order[i]];
        bool goes_on = i + 1 < count && is_in_same_listing(line, &lines[order[i + 1]]);
        bool has_context = with_context && line->place.kind == PLACE_LINE;
        if (has_context) {
            ShownLines span = span_around(state, line);
            add_context(state, *line, MAX(span.first, shown + 1), line->place.line - 1);
            wanted = MAX(wanted, span.last);
            shown = goes_on ? MIN(wanted, lines[order[i + 1]].place.line - 1) : wanted;
        }
        add_row(state, *line);
        if (has_context)
            add_context(state, *line, line->place.line + 1, shown);
        if (!goes_on || !has_context) {
            remove_shared_indent(state->rows.items + first_row, state->rows.count - first_row);
            first_row = state->rows.count;
            shown = wanted = 0;
        }
        state->hottest = MAX(state->hottest, line->cost.total);
    }
    free(order);
}
