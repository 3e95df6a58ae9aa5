#include "model/pgo/audit.h"

#include <math.h>

#include "model/core/work.h"
#include "model/method/name.h"
#include "model/pgo/names.h"
#include "model/pgo/pairing.h"
#include "model/source/place.h"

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
        pairing_list_methods(&audit, subject, base);
    for (size_t id = 0; !base && id < subject->methods.count; id++)
        ARRAY_PUSH(audit.methods, (AuditedMethod){.methods = {NULL, &subject->methods.items[id]}});
    /* A method may have an assembly read, so each looks for a cancel. */
    for (size_t i = 0; i < audit.methods.count; i++) {
        if (assemblies ? work_report(i, audit.methods.count) == WORK_DISCARDED
                       : !work_is_kept(i, audit.methods.count)) {
            audit.methods.count = 0;
            break;
        }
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
    for (size_t i = 0; i < audit->methods.count && work_is_kept(i, audit->methods.count); i++) {
        AuditedMethod *method = &audit->methods.items[i];
        if (method->has_data || !audit->comparer.profiles[SIDE_BASE])
            method->name = profile_method_name(audit->comparer.profiles[SIDE_SUBJECT],
                                               audit_method_at(method), &method->parts, &scratch);
    }
    text_free(&scratch);
}

void audit_find_embedded(Audit *audit)
{
    for (size_t i = 0;
         i < audit->methods.count && work_report(i, audit->methods.count) != WORK_DISCARDED; i++) {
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
static void count_shared(const Audit *audit, const AuditedMethod *method, AuditTotals *totals)
{
    Slice name = names_slice(audit->comparer.profiles[SIDE_SUBJECT]->names, method->name);
    Slice member = slice_from(name, method->parts.member);
    bool is_main = slice_starts(member, "Main(") || slice_starts(member, "<Main>");
    bool is_own = !method_name_is_of_framework(name) && !slice_starts(name, "<");
    SharedMethods *counts = is_own ? &totals->own : &totals->framework;
    for (int side = 0; side < SIDE_COUNT; side++)
        counts->methods[side] += method->methods[side] != NULL;
    counts->shared += method->methods[SIDE_BASE] && method->methods[SIDE_SUBJECT] &&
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
    count_shared(audit, method, totals);
    totals->never_ran += method->diff.overlap == 1 && saw_nothing(subject, sides[SIDE_SUBJECT]) &&
                         saw_nothing(base, sides[SIDE_BASE]);
}

bool audit_seems_unrelated(const AuditTotals *totals)
{
    enum { ONE_SHARED_IN = 10 };
    SharedMethods counts = totals->own;
    if (!counts.methods[SIDE_BASE] || !counts.methods[SIDE_SUBJECT]) {
        counts.shared += totals->framework.shared;
        for (int side = 0; side < SIDE_COUNT; side++)
            counts.methods[side] += totals->framework.methods[side];
    }
    return counts.shared * ONE_SHARED_IN <
           MIN(counts.methods[SIDE_BASE], counts.methods[SIDE_SUBJECT]);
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
