#include "model/pgo/audit.h"

#include <math.h>

#include "model/method/name.h"
#include "model/pgo/names.h"
#include "model/source/place.h"

/* Beyond this many tries, methods that cannot be told apart are paired in their order. */
enum { MOST_TRIALS = 4096 };

typedef struct {
    Audit *audit;
    const Profile *profiles[SIDE_COUNT];
    uint32_t *next[SIDE_COUNT];    /* the next method with the same key */
    uint32_t *partner[SIDE_COUNT]; /* NO_ID while it has none */
    bool *guessed;                 /* by the subject's methods */
    Map first[SIDE_COUNT];
    bool by_renumbered_names; /* the keys are then whole names, without generated numbers */
} MethodPairing;

static bool differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

static bool lists_signature(const MethodPairing *pairing, int side, const ProfileMethod *like)
{
    for (uint32_t id = map_get(&pairing->first[side], like->key); id != NO_ID;
         id = pairing->next[side][id])
        if (pairing->profiles[side]->methods.items[id].signature == like->signature)
            return true;
    return false;
}

/* One side may name an async method by its task, and the other by what awaiting it gives. */
static bool signatures_agree(const MethodPairing *pairing,
                             const ProfileMethod *const methods[SIDE_COUNT])
{
    const Names *names = pairing->profiles[SIDE_SUBJECT]->names;
    if (methods[SIDE_BASE]->signature == methods[SIDE_SUBJECT]->signature)
        return true;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (pairing->profiles[!side]->form == FORM_MIBC &&
            profile_may_name_awaited(pairing->profiles[side]) &&
            method_signature_is_awaited(names_slice(names, methods[side]->signature),
                                        names_slice(names, methods[!side]->signature)))
            return !lists_signature(pairing, side, methods[!side]);
    return false;
}

static bool can_pair(MethodPairing *pairing, uint32_t base_id, uint32_t subject_id)
{
    const ProfileMethod *base = &pairing->profiles[SIDE_BASE]->methods.items[base_id];
    const ProfileMethod *subject = &pairing->profiles[SIDE_SUBJECT]->methods.items[subject_id];
    const Names *names = pairing->profiles[SIDE_SUBJECT]->names;
    if (pairing->by_renumbered_names)
        return pairing->partner[SIDE_BASE][base_id] == NO_ID &&
               !differ(base->assembly, subject->assembly);
    return pairing->partner[SIDE_BASE][base_id] == NO_ID &&
           !differ(base->assembly, subject->assembly) &&
           signatures_agree(pairing, (const ProfileMethod *[]){base, subject}) &&
           !differ(base->exact_signature, subject->exact_signature) &&
           !differ(base->method_hash, subject->method_hash) &&
           (!differ(base->arguments, subject->arguments) ||
            (comparer_has_trace(&pairing->audit->comparer) &&
             profile_arguments_may_agree(names_slice(names, base->arguments),
                                         names_slice(names, subject->arguments))));
}

static double likeness(MethodPairing *pairing, uint32_t base_id, uint32_t subject_id)
{
    const ProfileMethod *methods[] = {&pairing->profiles[SIDE_BASE]->methods.items[base_id],
                                      &pairing->profiles[SIDE_SUBJECT]->methods.items[subject_id]};
    double counts[] = {
        profile_method_count(pairing->profiles[SIDE_BASE], methods[SIDE_BASE]),
        profile_method_count(pairing->profiles[SIDE_SUBJECT], methods[SIDE_SUBJECT])};
    double tie_break = 1e-6 * (MIN(counts[0], counts[1]) + 1) / (MAX(counts[0], counts[1]) + 1);
    return fmax(points_compare(&pairing->audit->comparer, methods, NULL).overlap, 0) + tie_break;
}

typedef struct {
    uint32_t ids[SIDE_COUNT];
    double likeness;
} LikelyPair;

static int by_likeness(const void *a, const void *b)
{
    const LikelyPair *left = a;
    const LikelyPair *right = b;
    if (left->likeness != right->likeness)
        return left->likeness > right->likeness ? -1 : 1;
    uint64_t left_ids = map_pair(left->ids[SIDE_SUBJECT], left->ids[SIDE_BASE]);
    return left_ids < map_pair(right->ids[SIDE_SUBJECT], right->ids[SIDE_BASE]) ? -1 : 1;
}

static void join(MethodPairing *pairing, uint32_t base, uint32_t subject, bool guessed)
{
    pairing->partner[SIDE_BASE][base] = subject;
    pairing->partner[SIDE_SUBJECT][subject] = base;
    pairing->guessed[subject] = guessed;
}

/* Among the methods of one key. Where a form does not name the instantiation, the most alike go
 * together. */
static void pair_group(MethodPairing *pairing, uint32_t first_base, uint32_t first_subject)
{
    ARRAY(LikelyPair) candidates = {0};
    Map uses = {0};
    for (uint32_t s = first_subject; s != NO_ID; s = pairing->next[SIDE_SUBJECT][s]) {
        for (uint32_t b = first_base; b != NO_ID; b = pairing->next[SIDE_BASE][b]) {
            if (!can_pair(pairing, b, s))
                continue;
            if (candidates.count == MOST_TRIALS) {
                join(pairing, b, s, true);
                break;
            }
            ARRAY_PUSH(candidates, (LikelyPair){.ids = {b, s}});
            ++*map_slot(&uses, map_pair(SIDE_BASE, b)); /* from NO_ID, so 0 means once */
            ++*map_slot(&uses, map_pair(SIDE_SUBJECT, s));
        }
    }
    for (size_t i = 0; i < candidates.count; i++) {
        LikelyPair *pair = &candidates.items[i];
        bool is_only = !map_get(&uses, map_pair(SIDE_BASE, pair->ids[SIDE_BASE])) &&
                       !map_get(&uses, map_pair(SIDE_SUBJECT, pair->ids[SIDE_SUBJECT]));
        pair->likeness =
            is_only ? INFINITY : likeness(pairing, pair->ids[SIDE_BASE], pair->ids[SIDE_SUBJECT]);
    }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, by_likeness);
    for (size_t i = 0; i < candidates.count; i++) {
        const uint32_t *ids = candidates.items[i].ids;
        if (pairing->partner[SIDE_BASE][ids[SIDE_BASE]] == NO_ID &&
            pairing->partner[SIDE_SUBJECT][ids[SIDE_SUBJECT]] == NO_ID)
            join(pairing, ids[SIDE_BASE], ids[SIDE_SUBJECT],
                 isfinite(candidates.items[i].likeness));
    }
    ARRAY_FREE(candidates);
    map_free(&uses);
}

static void index_side(MethodPairing *pairing, int side)
{
    const Profile *profile = pairing->profiles[side];
    pairing->next[side] = xcalloc(profile->methods.count + 1, sizeof(uint32_t));
    pairing->partner[side] = xcalloc(profile->methods.count + 1, sizeof(uint32_t));
    for (size_t id = profile->methods.count; id-- > 0;) {
        uint32_t *first = map_slot(&pairing->first[side], profile->methods.items[id].key);
        pairing->next[side][id] = *first;
        pairing->partner[side][id] = NO_ID;
        *first = (uint32_t)id;
    }
}

/* 0 when the name has no generated number. */
static uint64_t renumbered_key(const Profile *profile, const ProfileMethod *method,
                               bool with_arguments, Text *text)
{
    const NameId parts[] = {method->type, method->member, method->signature,
                            with_arguments ? method->arguments : 0};
    bool has_number = false;
    text_clear(text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        has_number |= renumbering_spell(text, names_slice(profile->names, parts[i]));
        text_add_char(text, '.');
    }
    return has_number ? map_hash_bytes(text->data, text->len, 0) | 1 : 0;
}

/* Among the methods that their own names left without a partner. */
static void pair_renumbered(MethodPairing *pairing)
{
    Text text = {0};
    bool with_arguments = pairing->profiles[SIDE_BASE]->form != FORM_TEXT &&
                          pairing->profiles[SIDE_SUBJECT]->form != FORM_TEXT;
    pairing->by_renumbered_names = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Profile *profile = pairing->profiles[side];
        map_free(&pairing->first[side]);
        for (size_t id = profile->methods.count; id-- > 0;) {
            uint64_t key =
                pairing->partner[side][id] == NO_ID
                    ? renumbered_key(profile, &profile->methods.items[id], with_arguments, &text)
                    : 0;
            if (!key)
                continue;
            uint32_t *first = map_slot(&pairing->first[side], key);
            pairing->next[side][id] = *first;
            *first = (uint32_t)id;
        }
    }
    const Map *groups = &pairing->first[SIDE_SUBJECT];
    for (size_t i = 0; i < groups->capacity; i++)
        if (groups->slots[i].used)
            pair_group(pairing, map_get(&pairing->first[SIDE_BASE], groups->slots[i].key),
                       groups->slots[i].id);
    text_free(&text);
}

static void list_pairs(Audit *audit, const Profile *subject, const Profile *base)
{
    MethodPairing pairing = {audit, .profiles = {base, subject},
                             .guessed = xcalloc(subject->methods.count + 1, sizeof(bool))};
    index_side(&pairing, SIDE_BASE);
    index_side(&pairing, SIDE_SUBJECT);
    for (uint32_t id = 0; id < subject->methods.count; id++) {
        const ProfileMethod *method = &subject->methods.items[id];
        uint32_t other = map_get(&pairing.first[SIDE_BASE], method->key);
        if (other != NO_ID && map_get(&pairing.first[SIDE_SUBJECT], method->key) == id) {
            if (pairing.next[SIDE_BASE][other] != NO_ID || pairing.next[SIDE_SUBJECT][id] != NO_ID)
                pair_group(&pairing, other, id);
            else if (can_pair(&pairing, other, id))
                join(&pairing, other, id, false);
        }
    }
    if (renumbering_is_possible(&audit->comparer.renumbering, pairing.profiles))
        pair_renumbered(&pairing);
    for (uint32_t id = 0; id < subject->methods.count; id++) {
        const ProfileMethod *method = &subject->methods.items[id];
        uint32_t other = pairing.partner[SIDE_SUBJECT][id];
        ARRAY_PUSH(audit->methods,
                   (AuditedMethod){{other == NO_ID ? NULL : &base->methods.items[other], method},
                                   .guessed_pair = pairing.guessed[id]});
    }
    for (size_t id = 0; id < base->methods.count; id++)
        if (pairing.partner[SIDE_BASE][id] == NO_ID)
            ARRAY_PUSH(audit->methods, (AuditedMethod){.methods = {&base->methods.items[id]}});
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(pairing.next[side]);
        free(pairing.partner[side]);
        map_free(&pairing.first[side]);
    }
    free(pairing.guessed);
}

/* Counts are solved only on IL that they are not known to have outlived. */
static const MethodIl *usable_il(const AuditedMethod *method)
{
    return method->fit.il.code && fit_of(method->fit.cause) == FIT_FRESH ? &method->fit.il : NULL;
}

/* A trace names the build that was profiled. Assemblies stand in only where the profile fits. */
static SequencePoints lines_of(const Audit *audit, const AuditedMethod *method, int side,
                               SourcePlace *why_not)
{
    const ProfileMethod *own = method->methods[side];
    SequencePoints points = {0};
    if (own && own->module_number)
        points = place_points_of(
            audit->comparer.profiles[side]->trace,
            &(Method){.module_number = own->module_number, .token = own->token}, why_not);
    const MethodIl *il = side == SIDE_SUBJECT && !points.count ? usable_il(method) : NULL;
    ManagedSymbols *symbols = il ? audit->fitter.current->symbols(il) : NULL;
    if (symbols && symbols->is_refused)
        *why_not = (SourcePlace){.problem = symbols->problem, .is_refused = true};
    return symbols && !symbols->problem ? symbols->points(symbols, il->token) : points;
}

static ManagedLine line_at(SequencePoints lines, int32_t offset)
{
    const SequencePoint *point = offset < 0 ? NULL : sequence_points_find(lines, (uint32_t)offset);
    return point ? (ManagedLine){point->file->path, point->line} : (ManagedLine){0};
}

const Points *audit_points(Audit *audit, const AuditedMethod *method)
{
    Points *points = &audit->comparer.points;
    points_compare(&audit->comparer, method->methods, usable_il(method));
    for (int side = 0; side < SIDE_COUNT; side++) {
        SequencePoints lines = lines_of(audit, method, side, &(SourcePlace){0});
        for (size_t i = 0; i < points->count; i++) {
            Point *point = &points->items[i];
            if (point->on[SIDE_SUBJECT] != (side == SIDE_SUBJECT))
                continue;
            point->line = line_at(lines, point->offset);
            if (point->kind == POINT_BRANCH || (point->kind == POINT_EDGE && point->target))
                point->target_line = line_at(lines, point->target);
        }
    }
    return points;
}

const char *audit_refused_pdb(const Audit *audit)
{
    for (size_t i = 0; i < audit->methods.count; i++) {
        SourcePlace why_not = {0};
        if (audit->methods.items[i].diff.change == CHANGE_CHANGED &&
            !lines_of(audit, &audit->methods.items[i], SIDE_SUBJECT, &why_not).count &&
            why_not.is_refused)
            return why_not.problem;
    }
    return NULL;
}

static void compare(Audit *audit, AuditedMethod *method)
{
    method->diff = points_compare(&audit->comparer, method->methods, usable_il(method));
    if (method->guessed_pair && method->diff.change == CHANGE_CHANGED &&
        method->diff.shape == SHAPE_SAME)
        method->diff.change = CHANGE_UNSURE;
    for (size_t i = 0; i < audit->comparer.points.count; i++) {
        const Point *point = &audit->comparer.points.items[i];
        if (point->guess && point->sites[SIDE_BASE]->kind == KIND_TYPE_HISTOGRAM) {
            method->guesses[point->guess]++;
            method->sure_guesses[point->guess] += point->shift.change == CHANGE_CHANGED;
        }
    }
}

Audit audit_profiles(const Profile *subject, const Profile *base, AssemblySet *assemblies,
                     AssemblySet *old_assemblies)
{
    Audit audit = {.comparer.profiles = {base, subject},
                   .fitter = {assemblies, .old = old_assemblies}};
    if (base)
        list_pairs(&audit, subject, base);
    for (size_t id = 0; !base && id < subject->methods.count; id++)
        ARRAY_PUSH(audit.methods, (AuditedMethod){.methods = {NULL, &subject->methods.items[id]}});
    for (size_t i = 0; i < audit.methods.count; i++) {
        AuditedMethod *method = &audit.methods.items[i];
        const ProfileMethod *const *sides = method->methods;
        method->has_data = audit_method_at(method)->record_count ||
                           (sides[SIDE_BASE] && sides[SIDE_BASE]->record_count);
        if (assemblies && sides[SIDE_SUBJECT] && (!base || method->has_data))
            method->fit = fit_judge(&audit.fitter, subject, sides[SIDE_SUBJECT]);
        method->assembly = audit_method_at(method)->assembly;
        if (!method->assembly)
            method->assembly = sides[SIDE_BASE] && sides[SIDE_BASE]->assembly
                                   ? sides[SIDE_BASE]->assembly
                                   : method->fit.assembly;
        method->time_share = NAN;
        method->count =
            profile_method_count(sides[SIDE_SUBJECT] ? subject : base, audit_method_at(method));
        if (base && method->has_data)
            compare(&audit, method);
    }
    return audit;
}

void audit_name_methods(Audit *audit)
{
    Text scratch = {0};
    for (size_t i = 0; i < audit->methods.count; i++) {
        AuditedMethod *method = &audit->methods.items[i];
        if (method->has_data || !audit->comparer.profiles[SIDE_BASE])
            method->name = profile_method_name(audit->comparer.profiles[SIDE_SUBJECT],
                                               audit_method_at(method), &method->parts, &scratch);
    }
    text_free(&scratch);
}

void audit_find_embedded(Audit *audit)
{
    for (size_t i = 0; i < audit->methods.count; i++) {
        AuditedMethod *method = &audit->methods.items[i];
        if (method->methods[SIDE_SUBJECT])
            method->embedded =
                embedded_of_method(audit->fitter.current, audit->comparer.profiles[SIDE_SUBJECT],
                                   method->methods[SIDE_SUBJECT], &audit->fitter.candidates);
    }
}

void audit_free(Audit *audit)
{
    comparer_free(&audit->comparer);
    fitter_free(&audit->fitter);
    ARRAY_FREE(audit->methods);
}

/* A trace does not name a method's own generic arguments, so its instantiations share the time. */
void audit_add_time(Audit *audit, const Trace *trace, const CostProfile *cost)
{
    if (cost->total_work <= 0)
        return;
    double *self = xcalloc(names_count(trace->names), sizeof *self);
    uint32_t *namesakes = xcalloc(names_count(trace->names), sizeof *namesakes);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        self[trace_method_of(trace, trace->stacks.nodes.items[stack].version)->name] +=
            cost->work[stack];
    self[0] = 0;
    for (size_t i = 0; i < audit->methods.count; i++)
        namesakes[audit->methods.items[i].name]++;
    for (size_t i = 0; i < audit->methods.count; i++) {
        NameId name = audit->methods.items[i].name;
        audit->methods.items[i].time_share = self[name] / cost->total_work / namesakes[name];
    }
    free(self);
    free(namesakes);
}

bool audit_is_renumbered(const AuditedMethod *method)
{
    const ProfileMethod *const *sides = method->methods;
    return sides[SIDE_BASE] && sides[SIDE_SUBJECT] &&
           sides[SIDE_BASE]->key != sides[SIDE_SUBJECT]->key;
}

const ProfileMethod *audit_method_at(const AuditedMethod *method)
{
    return method->methods[method->methods[SIDE_SUBJECT] ? SIDE_SUBJECT : SIDE_BASE];
}

static void add_diff_to_totals(const AuditedMethod *method, AuditTotals *totals)
{
    const MethodDiff *diff = &method->diff;
    bool uncompared = isnan(diff->overlap) && diff->change <= CHANGE_UNSURE;
    totals->by_change[diff->change]++;
    totals->reshaped += diff->shape == SHAPE_OTHER_CODE;
    totals->solved += diff->solved && diff->change <= CHANGE_CHANGED;
    totals->renumbered += audit_is_renumbered(method);
    totals->guessed_pairs += method->guessed_pair;
    totals->uncompared += uncompared;
    totals->overlaps += fmax(diff->overlap, 0);
    totals->overlaps_at_best +=
        diff->change <= CHANGE_UNSURE && !diff->beyond_noise ? 1 : fmax(diff->overlap, 0);
    if (!isnan(diff->overlap))
        totals->by_overlap[MIN((int)(diff->overlap * OVERLAP_STEPS + 1e-9), OVERLAP_STEPS - 1)]++;
    for (int guess = 0; guess < GUESS_COUNT; guess++) {
        totals->guesses[guess] += method->guesses[guess];
        totals->sure_guesses[guess] += method->sure_guesses[guess];
    }
    if (diff->change == CHANGE_CHANGED)
        totals->changed_time += method->time_share;
    if (!isnan(diff->counter_overlap) && !audit_is_renumbered(method)) {
        totals->matched[diff->by_blocks].methods++;
        totals->matched[diff->by_blocks].below_half += diff->counter_overlap < 0.5;
        totals->matched[diff->by_blocks].overlaps += diff->counter_overlap;
        totals->matched[diff->by_blocks].squared_errors +=
            pow(100 * (1 - diff->counter_overlap), 2);
    }
}

/* The names that the compiler and the framework give are in every program. */
static void add_kinship(const Audit *audit, const AuditedMethod *method, AuditTotals *totals)
{
    Slice name = names_slice(audit->comparer.profiles[SIDE_SUBJECT]->names, method->name);
    Slice member = slice_from(name, method->parts.member);
    bool is_main = slice_starts(member, "Main(") || slice_starts(member, "<Main>");
    bool is_own = !method_name_is_of_framework(name) && !slice_starts(name, "<");
    Kinship *kinship = is_own ? &totals->own : &totals->framework;
    for (int side = 0; side < SIDE_COUNT; side++)
        kinship->methods[side] += method->methods[side] != NULL;
    kinship->shared += method->methods[SIDE_BASE] && method->methods[SIDE_SUBJECT] &&
                       !(is_main && method->diff.shape == SHAPE_OTHER_CODE);
}

static bool saw_nothing(const Profile *profile, const ProfileMethod *method)
{
    if (!method || profile_method_count(profile, method) > 0)
        return false;
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        if (record_is_histogram(record) && profile_likely(profile, record).filled)
            return false;
    }
    return true;
}

void audit_add_to_totals(const Audit *audit, const AuditedMethod *method, AuditTotals *totals)
{
    const Profile *subject = audit->comparer.profiles[SIDE_SUBJECT];
    const ProfileMethod *const *sides = method->methods;
    bool in_both = sides[SIDE_BASE] && sides[SIDE_SUBJECT] && !audit_is_renumbered(method);
    totals->listed_in_both += in_both;
    for (int side = 0; side < SIDE_COUNT; side++)
        totals->listed_in[side] += sides[side] && !in_both;
    totals->time += method->time_share;
    if (!method->has_data)
        return;
    totals->methods++;
    totals->embedded.with += method->embedded == EMBEDDED_YES;
    totals->embedded.without += method->embedded == EMBEDDED_NO;
    if (sides[SIDE_SUBJECT])
        totals->counts += method->count;
    if (audit->fitter.current && sides[SIDE_SUBJECT])
        fit_add_to_totals(&totals->fit, subject, sides[SIDE_SUBJECT], method->fit.cause);
    const Profile *base = audit->comparer.profiles[SIDE_BASE];
    if (!base)
        return;
    add_diff_to_totals(method, totals);
    add_kinship(audit, method, totals);
    totals->never_ran += method->diff.overlap == 1 && saw_nothing(subject, sides[SIDE_SUBJECT]) &&
                         saw_nothing(base, sides[SIDE_BASE]);
}

bool audit_seems_unrelated(const AuditTotals *totals)
{
    enum { ONE_SHARED_IN = 10 };
    Kinship kinship = totals->own;
    if (!kinship.methods[SIDE_BASE] || !kinship.methods[SIDE_SUBJECT]) {
        kinship.shared += totals->framework.shared;
        for (int side = 0; side < SIDE_COUNT; side++)
            kinship.methods[side] += totals->framework.methods[side];
    }
    return kinship.shared * ONE_SHARED_IN <
           MIN(kinship.methods[SIDE_BASE], kinship.methods[SIDE_SUBJECT]);
}

double audit_similarity(const AuditTotals *totals)
{
    size_t compared = totals->methods - totals->uncompared;
    return compared ? totals->overlaps / (double)compared : NAN;
}

double audit_similarity_at_best(const AuditTotals *totals)
{
    return totals->methods ? totals->overlaps_at_best / (double)totals->methods : NAN;
}

double pgo_similarity(const Profile *subject, const Profile *base)
{
    Audit audit = audit_profiles(subject, base, NULL, NULL);
    AuditTotals totals = {0};
    for (size_t i = 0; i < audit.methods.count; i++)
        audit_add_to_totals(&audit, &audit.methods.items[i], &totals);
    audit_free(&audit);
    return audit_similarity(&totals);
}

double audit_count_of(const AuditedMethod *method)
{
    const ProfileMethod *own = method->methods[SIDE_SUBJECT];
    return own && own->record_count ? method->count : NAN;
}
