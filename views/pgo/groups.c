/* Which methods the page keeps, their order, and their heat by assembly and type. */
#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "views/pgo/state.h"

static const AuditedMethod *method_at(const PgoState *state, size_t place)
{
    return &state->audit.methods.items[state->by_place.items[place]];
}

/* Up to the dot before the member. */
static Slice type_of(const PgoState *state, const AuditedMethod *method)
{
    return (Slice){pgo_text(state, method->name), MAX(method->parts.member, 1U) - 1U};
}

typedef struct {
    const char *assembly;
    Slice type; /* the start of the name */
} MethodGroup;

static MethodGroup place_of(const PgoState *state, const AuditedMethod *method)
{
    return (MethodGroup){pgo_text(state, method->assembly), type_of(state, method)};
}

static int compare_types(MethodGroup a, MethodGroup b)
{
    if (a.assembly != b.assembly)
        return strcmp(a.assembly, b.assembly);
    int order = memcmp(a.type.data, b.type.data, MIN(a.type.len, b.type.len));
    return order ? order : COMPARE(a.type.len, b.type.len);
}

static int by_place(const void *context, uint32_t a, uint32_t b)
{
    const MethodGroup *places = context;
    int order = compare_types(places[a], places[b]);
    return order ? order
                 : strcmp(places[a].type.data + places[a].type.len,
                          places[b].type.data + places[b].type.len);
}

static void sort_by_place(PgoState *state)
{
    MethodGroup *places = xmalloc(state->audit.methods.count, sizeof *places);
    for (size_t i = 0; i < state->by_place.count; i++)
        places[state->by_place.items[i]] = place_of(state, method_at(state, i));
    sort_ids(state->by_place.items, state->by_place.count, by_place, places);
    free(places);
}

static void add_to_group(const PgoState *state, size_t place, PgoGroup *group)
{
    group->count++;
    audit_add_to_totals(&state->audit, method_at(state, place), &group->totals);
}

void pgo_keep_methods(Page *page, PgoState *state)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    AuditTotals whole = {0};
    for (uint32_t id = 0;
         id < state->audit.methods.count && work_is_kept(id, state->audit.methods.count); id++) {
        const AuditedMethod *method = &state->audit.methods.items[id];
        if (filter && state->has_base)
            audit_add_to_totals(&state->audit, method, &whole);
        if (filter &&
            !method_name_matches(filter, slice_of(pgo_text(state, method->name)), method->parts))
            continue;
        audit_add_to_totals(&state->audit, method, &state->totals);
        if (!state->has_base || method->has_data)
            ARRAY_PUSH(state->by_place, id);
    }
    state->seem_unrelated = audit_seems_unrelated(filter ? &whole : &state->totals);
    sort_by_place(state);
    for (size_t place = 0; place < state->by_place.count; place++) {
        NameId assembly = method_at(state, place)->assembly;
        const char *name = assembly ? pgo_text(state, assembly) : "(unknown assembly)";
        if (!place || assembly != ARRAY_LAST(state->assemblies).assembly)
            ARRAY_PUSH(state->assemblies, (PgoGroup){name, name, assembly, .first = place});
        add_to_group(state, place, &ARRAY_LAST(state->assemblies));
    }
}

void pgo_group_types(Page *page, PgoState *state)
{
    for (size_t i = 0; i < state->assemblies.count; i++) {
        PgoGroup *assembly = &state->assemblies.items[i];
        assembly->first_type = state->types.count;
        for (size_t place = assembly->first; place < assembly->first + assembly->count; place++) {
            const AuditedMethod *method = method_at(state, place);
            if (!place || compare_types(place_of(state, method),
                                        place_of(state, method_at(state, place - 1))) != 0) {
                Slice type = type_of(state, method);
                const char *name = type.len ? arena_copy(&page->arena, type.data, type.len) : "-";
                ARRAY_PUSH(state->types, (PgoGroup){name, name + MIN(method->parts.type, type.len),
                                                    assembly->assembly, .first = place});
            }
            add_to_group(state, place, &ARRAY_LAST(state->types));
        }
        assembly->type_count = state->types.count - assembly->first_type;
    }
}

static int urgency(const PgoState *state, const AuditedMethod *method)
{
    static const int of_change[] = {
        [CHANGE_CHANGED] = 4, [CHANGE_REMOVED] = 3, [CHANGE_ADDED] = 3, [CHANGE_UNSURE] = 2};
    static const int of_fit[] = {[FIT_STALE] = 3, [FIT_MISSING] = 2, [FIT_UNKNOWN] = 1};
    if (!method->has_data)
        return -1;
    int fit = state->has_fit ? of_fit[fit_of(method->fit.cause)] : 0;
    return state->has_base ? MAX(of_change[method->diff.change], fit > 1) : fit;
}

/* Apart from the methods, which are too large to sort through quickly. Higher comes first. */
typedef struct {
    double keys[4];
} Rank;

static Rank rank_of(const PgoState *state, const AuditedMethod *method)
{
    return (Rank){{urgency(state, method), state->timed ? method->time_share : 0,
                   state->has_base ? -fmin(method->diff.overlap, 2) : 0, method->count}};
}

static int by_rank(const void *context, uint32_t a, uint32_t b)
{
    const Rank *ranks = context;
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(ranks->keys); i++)
        order = COMPARE(ranks[b].keys[i], ranks[a].keys[i]);
    return order;
}

int pgo_method_order(const PgoState *state, uint32_t a, uint32_t b)
{
    const AuditedMethod *methods = state->audit.methods.items;
    return by_rank((Rank[]){rank_of(state, &methods[a]), rank_of(state, &methods[b])}, 0, 1);
}

uint32_t *pgo_rank_places(const PgoState *state, size_t first, size_t count)
{
    Rank *ranks = xmalloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of(state, method_at(state, first + i));
    uint32_t *order = sort_new_ids(count, by_rank, ranks);
    for (size_t i = 0; i < count; i++)
        order[i] = state->by_place.items[first + order[i]];
    free(ranks);
    return order;
}

static size_t trouble_in(const PgoState *state, const AuditTotals *totals)
{
    return state->has_base ? totals->by_change[CHANGE_CHANGED] + totals->by_change[CHANGE_ADDED] +
                                 totals->by_change[CHANGE_REMOVED]
                           : totals->fit.stale + totals->fit.missing;
}

int pgo_totals_order(const PgoState *state, const AuditTotals *a, const AuditTotals *b)
{
    int order = state->timed ? COMPARE(b->changed_time, a->changed_time) : 0;
    if (!order)
        order = COMPARE(trouble_in(state, b), trouble_in(state, a));
    if (!order && state->timed)
        order = COMPARE(b->time, a->time);
    return order ? order : COMPARE(b->methods, a->methods);
}

/* Noise is cold. */
static double heat_of(const PgoState *state, const AuditedMethod *method)
{
    if (!state->has_base)
        return fit_of(method->fit.cause) >= FIT_STALE;
    return method->diff.change < CHANGE_CHANGED ? 0 : 1 - fmax(method->diff.overlap, 0);
}

void pgo_add_heat(const PgoState *state, size_t first, size_t count, size_t width, Text *out)
{
    size_t cells = MIN(count, width);
    for (size_t cell = 0; cell < cells; cell++) {
        double sum = 0;
        double with_data = 0;
        for (size_t at = count * cell / cells; at < count * (cell + 1) / cells; at++) {
            const AuditedMethod *method = method_at(state, first + at);
            with_data += method->has_data;
            sum += method->has_data ? heat_of(state, method) : 0;
        }
        double heat = sum > 0 ? sum / with_data : 0;
        text_add(out, heat == 0    ? "·"
                      : heat < 0.2 ? "░"
                      : heat < 0.4 ? "▒"
                      : heat < 0.6 ? "▓"
                                   : "█");
    }
}
