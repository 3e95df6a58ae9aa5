/* The centers of an estimate: functions, inline sites and IL2CPP mechanisms, under names that hold
 * from build to build. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/cost/estimate.h"
#include "model/method/stable_name.h"
#include "model/native/chain.h"
#include "model/native/mechanisms.h"

static const char *const role_marks[] = {
    [CENTER_FUNCTION] = "", [CENTER_INLINED] = "[inlined] ", [CENTER_MECHANISM] = "[mechanism] "};

typedef struct {
    Estimate *estimate;
    Replicate *replicate;
    const Trace *trace;
    CallTree tree;
    ARRAY(Weights) weights;
    ARRAY(double) hottest_self;
    ARRAY(const char *) symbols; /* the first of each center in this trace */
    Text name;
} Charger;

/* The method map tells overloads apart, which a symbol without its hash cannot. */
static NameParts spell_stable(Text *name, const Center *center, CenterRole role)
{
    Text own = {0};
    NameParts parts = center->parts;
    ManagedName managed = center->kind == METHOD_NATIVE
                              ? managed_name_of(center->store, slice_of(center->name), &own)
                              : (ManagedName){0};
    if (managed.evidence == MANAGED_METHOD_MAP) {
        parts = managed.parts;
    } else {
        text_clear(&own);
        if (stable_name_spell(&own, slice_of(center->name)) || role != CENTER_FUNCTION)
            parts = (NameParts){.parameters = name_offset(own.len)};
    }
    size_t mark = strlen(role_marks[role]);
    text_clear(name);
    text_printf(name, "%s%s", role_marks[role], text_str(&own));
    text_free(&own);
    return (NameParts){name_offset(parts.type + mark), name_offset(parts.member + mark),
                       name_offset(parts.parameters + mark)};
}

static bool are_overloads(const char *a, const char *b)
{
    GeneratedName x;
    GeneratedName y;
    return strcmp(a, b) != 0 && il2cpp_parse(slice_of(a), &x) && il2cpp_parse(slice_of(b), &y);
}

static CenterId find_or_add(Charger *charger, Center center, CenterRole role)
{
    Estimate *estimate = charger->estimate;
    const char *symbol = center.name;
    center.parts = spell_stable(&charger->name, &center, role);
    uint32_t *id =
        map_slot(&estimate->by_name, map_hash_bytes(charger->name.data, charger->name.len, 0));
    if (*id >= estimate->centers.count) {
        *id = (CenterId)estimate->centers.count;
        center.name = arena_strdup(&estimate->arena, text_str(&charger->name));
        ARRAY_PUSH(estimate->centers,
                   (StableCenter){center, role, .symbol = arena_strdup(&estimate->arena, symbol)});
    }
    while (charger->weights.count <= *id) {
        ARRAY_PUSH(charger->weights, (Weights){0});
        ARRAY_PUSH(charger->hottest_self, -1);
        ARRAY_PUSH(charger->symbols, NULL);
    }
    StableCenter *known = &estimate->centers.items[*id];
    const char **first = &charger->symbols.items[*id];
    *first = *first ? *first : symbol;
    bool by_symbol = center.parts.member == center.parts.type;
    known->merges |= by_symbol && are_overloads(*first, symbol);
    if (strcasecmp(known->center.module, center.module) != 0)
        known->center.module = "";
    return *id;
}

static void offer_hottest(Charger *charger, CenterId id, VersionId frame, double self)
{
    if (self <= charger->hottest_self.items[id])
        return;
    charger->hottest_self.items[id] = self;
    charger->weights.items[id].hottest = &charger->trace->versions.items[frame];
}

static Center native_center(const Charger *charger, const char *name, VersionId frame)
{
    const Trace *trace = charger->trace;
    return (Center){name, trace_text(trace, trace_method_of(trace, frame)->module),
                    .kind = METHOD_NATIVE, .store = trace->native.store};
}

static bool lists(const CenterId *centers, size_t count, CenterId id)
{
    for (size_t i = 0; i < count; i++)
        if (centers[i] == id)
            return true;
    return false;
}

static void charge_inlined(Charger *charger, VersionId frame, CenterId function, double self)
{
    IdList *inlined = &charger->replicate->inlined;
    SourceFrames frames = {0};
    native_frame_locate(charger->trace, frame, &frames);
    InlinedPlace place = {function, (uint32_t)inlined->count, .self = self};
    ARRAY_RESERVE(*inlined, inlined->count + frames.count);
    for (size_t i = 1; i < frames.count; i++) {
        CenterId id = find_or_add(charger, native_center(charger, frames.items[i].function, frame),
                                  CENTER_INLINED);
        if (lists(inlined->items + place.first, inlined->count - place.first, id))
            continue;
        ARRAY_PUSH(*inlined, id);
        charger->weights.items[id].self += self;
        charger->weights.items[id].total = NAN;
        offer_hottest(charger, id, frame, self);
    }
    place.end = (uint32_t)inlined->count;
    if (place.end > place.first)
        ARRAY_PUSH(charger->replicate->places, place);
    ARRAY_FREE(frames);
}

static void charge_functions(Charger *charger, bool with_inlined)
{
    const CallTree *tree = &charger->tree;
    CenterId *stable = xmalloc(tree->centers.list.count, sizeof *stable);
    for (CenterId own = 0; own < tree->centers.list.count; own++) {
        const Center *center = &tree->centers.list.items[own];
        const Cost *cost = &tree->by_center[own];
        stable[own] = NO_ID;
        bool may_be_any =
            center->kind == METHOD_MARKER || slice_starts(slice_of(center->name), WHOLE_R2R_IMAGE);
        if (may_be_any)
            charger->replicate->unknown += cost->self[SIDE_SUBJECT];
        if (may_be_any || center->kind == METHOD_UNRESOLVED ||
            (cost->self[SIDE_SUBJECT] == 0 && !(cost->total[SIDE_SUBJECT] > 0)))
            continue;
        stable[own] = find_or_add(charger, *center, CENTER_FUNCTION);
        charger->weights.items[stable[own]].self += cost->self[SIDE_SUBJECT];
        charger->weights.items[stable[own]].total += cost->total[SIDE_SUBJECT];
    }
    for (VersionId frame = 0; frame < charger->trace->versions.count; frame++) {
        const VersionCost *cost = &tree->sides[SIDE_SUBJECT].versions[frame];
        if (cost->center == NO_ID || stable[cost->center] == NO_ID)
            continue;
        offer_hottest(charger, stable[cost->center], frame, cost->self);
        if (with_inlined && cost->self > 0 && native_site_of(charger->trace, frame))
            charge_inlined(charger, frame, stable[cost->center], cost->self);
    }
    free(stable);
}

static bool is_generated(const Trace *trace, const Method *method)
{
    GeneratedName unused;
    return method->kind == METHOD_NATIVE &&
           il2cpp_parse(names_slice(trace->names, method->name), &unused);
}

bool estimate_has_generated_code(const Trace *trace)
{
    for (size_t i = 0; i < trace->methods.count; i++)
        if (is_generated(trace, &trace->methods.items[i]))
            return true;
    return false;
}

/* The generated method that asked for the work, or else the innermost frame. */
static VersionId asking_frame(const Trace *trace, StackId stack)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    for (StackId at = stack; at != EMPTY_STACK; at = nodes[at].caller)
        if (is_generated(trace, trace_method_of(trace, nodes[at].version)))
            return nodes[at].version;
    return nodes[stack].version;
}

static void charge_mechanisms(Charger *charger, const double *work)
{
    const Trace *trace = charger->trace;
    MechanismHit *charges = mechanisms_of_stacks(trace);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        bool is_hidden = isnan(charger->tree.stack_totals[stack]);
        if (work[stack] == 0 || is_hidden || !mechanism_is_overhead(charges[stack].mechanism) ||
            native_frame_naming(trace, trace->stacks.nodes.items[stack].version) != NAMING_RESOLVED)
            continue;
        VersionId frame = asking_frame(trace, stack);
        CenterId id = find_or_add(
            charger, native_center(charger, mechanism_key(charges[stack].mechanism), frame),
            CENTER_MECHANISM);
        charger->weights.items[id].self += work[stack];
        charger->weights.items[id].total = NAN;
        offer_hottest(charger, id, frame, work[stack]);
    }
    free(charges);
}

/* Returns the weight of the ambiguous samples, which it takes out. */
static double survey_images(Replicate *replicate, double *work)
{
    const Trace *trace = replicate->input->trace;
    double *blind = xcalloc(trace->native.images.count, sizeof *blind);
    double ambiguous = 0;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        const NativeSite *site = native_site_of(trace, trace->stacks.nodes.items[stack].version);
        if (site && site->naming == NAMING_AMBIGUOUS) {
            ambiguous += work[stack];
            work[stack] = 0;
        } else if (site && site->naming != NAMING_RESOLVED && site->naming != NAMING_NO_FUNCTION) {
            blind[site->image] += work[stack];
        }
    }
    for (uint32_t image = 0; image < trace->native.images.count; image++)
        if (blind[image] >
            (replicate->blindest_image == NO_ID ? 0 : blind[replicate->blindest_image]))
            replicate->blindest_image = image;
    free(blind);
    return ambiguous;
}

void estimate_charge(Estimate *estimate, Replicate *replicate, CostProfile *profile,
                     const Charging *charging)
{
    double *work = profile->work;
    const Trace *trace = replicate->input->trace;
    double ambiguous = survey_images(replicate, work);
    Charger charger = {estimate, replicate, trace,
                       .tree = call_tree_new(centers_new(charging->grouping, charging->raw))};
    call_tree_add(&charger.tree, SIDE_SUBJECT, profile, platform_of(trace, charging->platform),
                  work, &charging->stacks);
    call_tree_finish(&charger.tree);
    replicate->whole = charger.tree.sides[SIDE_SUBJECT].whole + ambiguous;
    replicate->unknown = charger.tree.sides[SIDE_SUBJECT].unresolved +
                         charger.tree.sides[SIDE_SUBJECT].unplaced + ambiguous;
    bool by_function =
        charging->grouping == GROUP_BY_METHOD || charging->grouping == GROUP_BY_MANAGED;
    charge_functions(&charger, by_function);
    if (by_function && estimate_has_generated_code(trace))
        charge_mechanisms(&charger, work);
    replicate->by_center = charger.weights.items;
    replicate->center_count = charger.weights.count;
    call_tree_free(&charger.tree);
    ARRAY_FREE(charger.hottest_self);
    ARRAY_FREE(charger.symbols);
    text_free(&charger.name);
}

/* With or without its parameters, its namespace and its type. */
static bool is_whole_name(const char *name, NameParts parts, const char *pattern)
{
    size_t len = strlen(pattern);
    const size_t starts[] = {0, parts.type, parts.member};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(name + starts[i], pattern, len) == 0 &&
            (!name[starts[i] + len] || starts[i] + len == parts.parameters))
            return true;
    return false;
}

/* An IL2CPP function also goes by its symbol, with any hashes, and by its managed name. */
static bool has_whole_name(const StableCenter *known, const char *pattern, const char *stable)
{
    if (is_whole_name(known->center.name, known->center.parts, stable))
        return true;
    Text other = {0};
    ManagedName managed = managed_name_of(known->center.store, slice_of(known->symbol), &other);
    bool whole = managed.evidence && is_whole_name(text_str(&other), managed.parts, pattern);
    text_clear(&other);
    stable_name_spell(&other, slice_of(known->symbol));
    whole |= strcasecmp(text_str(&other), stable) == 0;
    text_free(&other);
    return whole;
}

bool estimate_center_matches(const StableCenter *center, const char *pattern)
{
    return center_matches(&center->center, pattern) ||
           chain_generated_name_matches(center->center.store, pattern, slice_of(center->symbol));
}

typedef enum { BY_EXACT_SYMBOL, BY_WHOLE_NAME, BY_MECHANISM, BY_PART, MATCHING_COUNT } Matching;

static bool matches_by(Matching matching, const StableCenter *known, const char *pattern,
                       const char *stable)
{
    if ((matching == BY_MECHANISM) != (known->role == CENTER_MECHANISM))
        return false;
    if (matching == BY_EXACT_SYMBOL)
        return strcmp(pattern, stable) != 0 && strcmp(known->symbol, pattern) == 0;
    return matching == BY_PART ? estimate_center_matches(known, stable)
                               : has_whole_name(known, pattern, stable);
}

IdList estimate_match(const Estimate *estimate, const char *pattern)
{
    IdList matches = {0};
    Text stable = {0};
    stable_name_spell(&stable, slice_of(pattern));
    for (Matching matching = 0; matching < MATCHING_COUNT && !matches.count; matching++)
        for (CenterId id = 0; id < estimate->centers.count; id++)
            if (matches_by(matching, &estimate->centers.items[id], pattern, text_str(&stable)))
                ARRAY_PUSH(matches, id);
    text_free(&stable);
    return matches;
}

/* What the sum over these centers has counted more than once. */
static double counted_again(const Replicate *replicate, const CenterId *centers, size_t count)
{
    double extra = 0;
    for (size_t i = 0; count > 1 && i < replicate->places.count; i++) {
        const InlinedPlace *place = &replicate->places.items[i];
        double times = lists(centers, count, place->function);
        for (uint32_t at = place->first; at < place->end; at++)
            times += lists(centers, count, replicate->inlined.items[at]);
        extra += times > 1 ? (times - 1) * place->self : 0;
    }
    return extra;
}

Weights estimate_replicate_weights(const Replicate *replicate, const CenterId *centers,
                                   size_t count)
{
    Weights sum = {.self = 0 - counted_again(replicate, centers, count)};
    double most = -1;
    for (size_t i = 0; i < count; i++) {
        if (centers[i] >= replicate->center_count)
            continue;
        const Weights *own = &replicate->by_center[centers[i]];
        sum.self += own->self;
        sum.total += own->total;
        if (own->hottest && own->self > most) {
            sum.hottest = own->hottest;
            most = own->self;
        }
    }
    return sum;
}
