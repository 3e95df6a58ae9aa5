#include "model/source/line_cost.h"

#include "model/core/pattern.h"
#include "model/method/source_name.h"
#include "model/native/chain.h"
#include "model/trace/user_code.h"

typedef struct {
    const CostProfile *profile;
    LineCosts costs;
    uint32_t *source_by_method; /* NO_ID for those that are not asked for */
    bool innermost_only;        /* so that a recursive call takes nothing from the other lines */
    const bool *own;            /* by method; NULL when all count */
    Map line_by_site, line_by_place;
    IdList line_seen, method_seen; /* the last stack that counted toward each */
} Tally;

/* A method's name as its source has it. */
typedef struct {
    Slice name;
    NameParts parts;
    Slice path; /* without parameters, and without what was generated from it */
    bool is_generated;
} SourceSpelling;

static SourceSpelling spell(const Trace *trace, const Method *method, Text *storage)
{
    SourceSpelling spelling = {names_slice(trace->names, method->name), .parts = method->parts};
    text_clear(storage);
    spelling.is_generated =
        method->kind == METHOD_MANAGED &&
        source_name_spell(storage, spelling.name, method->parts, &spelling.parts);
    spelling.name = spelling.is_generated ? text_slice(storage) : spelling.name;
    spelling.path = slice_until(spelling.name, spelling.parts.parameters);
    size_t member = spelling.parts.member + 1U; /* .ctor starts with a dot */
    Slice rest = slice_from(spelling.path, member);
    if (spelling.is_generated)
        spelling.path =
            slice_until(spelling.path, member + MIN(slice_find(rest, "."), slice_find(rest, " [")));
    return spelling;
}

static uint64_t path_key(const Method *method, const SourceSpelling *spelling)
{
    return map_hash_bytes(spelling->path.data, spelling->path.len, method->module);
}

static void name_source(SourceMethod *source, const SourceSpelling *spelling, Arena *arena)
{
    if (source->name && (spelling->is_generated || slice_is(spelling->name, source->name)))
        return;
    source->overloads += !spelling->is_generated;
    Slice name = source->overloads == 1 ? spelling->name : spelling->path;
    source->name = arena_copy(arena, name.data, name.len);
    source->parts = spelling->parts;
    source->parts.parameters = name_offset(spelling->path.len);
}

/* Generated code names its source method without parameters, so it joins every overload. */
static void choose_methods(Tally *tally, const bool *asked)
{
    enum { OVERLOADS_ASKED_FOR, ALL_OVERLOADS };
    const Trace *trace = tally->profile->trace;
    Map wanted = {0};
    Map source_by_path = {0};
    Text storage = {0};
    ARRAY_RESERVE(tally->costs.methods, 1);
    for (MethodId id = 0; id < trace->methods.count; id++) {
        if (!asked[id])
            continue;
        SourceSpelling spelling = spell(trace, &trace->methods.items[id], &storage);
        uint32_t *which = map_slot(&wanted, path_key(&trace->methods.items[id], &spelling));
        if (*which != ALL_OVERLOADS)
            *which = spelling.is_generated ? ALL_OVERLOADS : OVERLOADS_ASKED_FOR;
    }
    tally->source_by_method = xmalloc(trace->methods.count, sizeof(uint32_t));
    for (MethodId id = 0; id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        SourceSpelling spelling = spell(trace, method, &storage);
        uint32_t which = map_get(&wanted, path_key(method, &spelling));
        tally->source_by_method[id] = NO_ID;
        if (which == NO_ID || !(asked[id] || spelling.is_generated || which == ALL_OVERLOADS))
            continue;
        uint32_t *source = map_slot(&source_by_path, path_key(method, &spelling));
        if (*source >= tally->costs.methods.count) {
            *source = (uint32_t)tally->costs.methods.count;
            ARRAY_PUSH(tally->costs.methods, (SourceMethod){0});
            ARRAY_PUSH(tally->method_seen, NO_ID);
        }
        name_source(&tally->costs.methods.items[*source], &spelling, &tally->costs.arena);
        tally->source_by_method[id] = *source;
    }
    text_free(&storage);
    map_free(&source_by_path);
    map_free(&wanted);
}

static uint32_t line_of(Tally *tally, CodeSite site)
{
    const Trace *trace = tally->profile->trace;
    uint32_t *known = map_slot(&tally->line_by_site, map_pair(site.version, site.offset));
    if (*known != NO_ID)
        return *known;
    MethodId method = trace->versions.items[site.version].method;
    LineCost line = {tally->source_by_method[method], method, .place = place_of_site(trace, site)};
    const char *path = line.place.file.path ? line.place.file.path : "";
    const uint32_t identity[] = {line.source_method, line.place.kind, line.place.line};
    uint32_t *id =
        map_slot(&tally->line_by_place,
                 map_hash_bytes(path, strlen(path), map_hash_bytes(identity, sizeof identity, 0)));
    if (*id == NO_ID) {
        *id = (uint32_t)tally->costs.lines.count;
        ARRAY_PUSH(tally->costs.lines, line);
        ARRAY_PUSH(tally->line_seen, NO_ID);
    }
    return *known = *id;
}

static void add_cost(SourceCost *cost, bool is_leaf, SourceCost weight)
{
    cost->self += is_leaf ? weight.self : 0;
    cost->total += weight.total;
    cost->unplaced += weight.unplaced;
}

static void add_stack(Tally *tally, uint32_t stack, const CodeSites *sites, SourceCost weight)
{
    const Trace *trace = tally->profile->trace;
    bool is_counted = false;
    size_t leaf = 0;
    while (tally->own && leaf < sites->count &&
           !tally->own[trace->versions.items[sites->items[leaf].version].method])
        leaf++;
    for (size_t i = 0; i < sites->count; i++) {
        uint32_t source =
            tally->source_by_method[trace->versions.items[sites->items[i].version].method];
        if (source == NO_ID)
            continue;
        uint32_t id = line_of(tally, sites->items[i]);
        LineCost *line = &tally->costs.lines.items[id];
        bool is_innermost = tally->method_seen.items[source] != stack;
        /* The method that starts a state machine has no line, but the machine has. */
        bool counts = is_innermost || (line->place.kind == PLACE_LINE && !tally->innermost_only);
        if (counts && tally->line_seen.items[id] != stack) {
            add_cost(&line->cost, i == leaf, weight);
            tally->line_seen.items[id] = stack;
        }
        if (is_innermost)
            add_cost(&tally->costs.methods.items[source].cost, i == leaf, weight);
        if (!is_counted)
            add_cost(&tally->costs.cost, i == leaf, weight);
        tally->method_seen.items[source] = stack;
        is_counted = true;
    }
}

static LineCosts add_up(Tally *tally, const bool *asked, bool of_waits)
{
    const CostProfile *profile = tally->profile;
    CodeSites sites = {0};
    choose_methods(tally, asked);
    for (uint32_t i = 0; i < profile->by_address.count; i++) {
        const AddressCost *stack = &profile->by_address.items[i];
        double weight = of_waits ? stack->cost.waits : stack->cost.work;
        if (weight == 0)
            continue;
        place_list_sites(profile, stack, &sites);
        double unplaced = of_waits ? 0 : stack->unplaced;
        add_stack(tally, i, &sites, (SourceCost){weight - unplaced, weight, unplaced});
    }
    size_t kept = 0;
    for (size_t i = 0; i < tally->costs.lines.count; i++)
        if (tally->costs.lines.items[i].cost.total != 0)
            tally->costs.lines.items[kept++] = tally->costs.lines.items[i];
    tally->costs.lines.count = kept;
    ARRAY_FREE(sites);
    free(tally->source_by_method);
    map_free(&tally->line_by_site);
    map_free(&tally->line_by_place);
    ARRAY_FREE(tally->line_seen);
    ARRAY_FREE(tally->method_seen);
    return tally->costs;
}

typedef enum { MATCH_NONE, MATCH_IN_ARGUMENTS, MATCH_OWN_NAME, MATCH_WHOLE_NAME } NameMatch;

static NameMatch match_of(const Trace *trace, const Method *method, const char *pattern)
{
    Text storage = {0};
    Text bare = {0};
    SourceSpelling spelling = spell(trace, method, &storage);
    bool matches = method->kind < METHOD_UNRESOLVED &&
                   (trace_method_matches(trace, method, pattern) ||
                    method_name_matches(pattern, spelling.name, spelling.parts) ||
                    (method->kind == METHOD_NATIVE &&
                     chain_generated_name_matches(trace->native.store, pattern, spelling.name)));
    if (matches)
        method_name_without_arguments(&bare, spelling.path);
    bool is_own = bare.len == spelling.path.len || pattern_matches(pattern, text_slice(&bare));
    Slice ending = slice_from(text_slice(&bare), bare.len - MIN(bare.len, strlen(pattern) + 1));
    bool is_whole = slice_starts(ending, ".") &&
                    slice_equal_in_any_case(slice_from(ending, 1), slice_of(pattern));
    text_free(&bare);
    text_free(&storage);
    return !matches   ? MATCH_NONE
           : is_whole ? MATCH_WHOLE_NAME
           : is_own   ? MATCH_OWN_NAME
                      : MATCH_IN_ARGUMENTS;
}

/* An async method's name is also a generic argument of the framework's code that runs it. And
 * a short name, such as Collect, is also a part of many others. */
LineCosts line_costs_of(const CostProfile *profile, LineRules rules, const char *pattern)
{
    const Trace *trace = profile->trace;
    uint8_t *matches = xcalloc(trace->methods.count, 1);
    bool *asked = xcalloc(trace->methods.count, sizeof *asked);
    bool *own = rules.mine ? user_code_methods(trace) : NULL;
    uint8_t best = MATCH_IN_ARGUMENTS;
    for (MethodId id = 0; id < trace->methods.count; id++) {
        if (!own || own[id])
            matches[id] = (uint8_t)match_of(trace, &trace->methods.items[id], pattern);
        best = MAX(best, matches[id]);
    }
    for (MethodId id = 0; id < trace->methods.count; id++)
        asked[id] = matches[id] == best;
    LineCosts costs = add_up(&(Tally){.profile = profile, .own = own}, asked, rules.of_waits);
    free(own);
    free(asked);
    free(matches);
    return costs;
}

void line_costs_free(LineCosts *costs)
{
    ARRAY_FREE(costs->methods);
    ARRAY_FREE(costs->lines);
    arena_free(&costs->arena);
}

static bool may_have_lines(const Trace *trace, const Method *method)
{
    SourcePlace why_not = {.kind = PLACE_LINE};
    if (!method->module_number)
        return trace->native.images.count;
    place_points_of(trace, method, &why_not);
    return why_not.kind != PLACE_NO_SYMBOLS;
}

HotLine line_cost_hottest(const Trace *trace, const Measure *measure, const Scope *scope,
                          MethodId method, HotBy by)
{
    const Method *known = &trace->methods.items[method];
    if (!may_have_lines(trace, known))
        return (HotLine){0};
    bool *asked = xcalloc(trace->methods.count, sizeof *asked);
    for (MethodId id = 0; id < trace->methods.count; id++)
        asked[id] = trace->methods.items[id].name == known->name &&
                    trace->methods.items[id].module == known->module;
    CostProfile profile = cost_profile(trace, measure, scope, (ProfileRules){.by_address = true});
    LineCosts costs =
        add_up(&(Tally){.profile = &profile, .innermost_only = true}, asked, by == HOT_BY_WAITS);
    HotLine hottest = {0};
    double whole = by == HOT_BY_SELF ? costs.cost.self : costs.cost.total;
    double placeless = 1;
    for (size_t i = 0; i < costs.lines.count && whole > 0; i++) {
        const LineCost *line = &costs.lines.items[i];
        SourceCost cost = line->cost;
        double share = (by == HOT_BY_SELF ? cost.self : cost.total - cost.unplaced) / whole;
        if (line->place.kind != PLACE_LINE)
            continue;
        placeless -= share;
        if (share > hottest.share)
            hottest = (HotLine){line->place.file.path, line->place.line, share};
    }
    line_costs_free(&costs);
    cost_profile_free(&profile);
    free(asked);
    return hottest.share >= placeless ? hottest : (HotLine){0};
}

const char *hot_line_text(HotLine line, Arena *arena)
{
    return line.path
               ? arena_printf(arena, "%s:%u", slice_file_name(slice_of(line.path)).data, line.line)
               : NULL;
}
