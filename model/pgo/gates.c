#include "model/pgo/gates.h"

#include <math.h>
#include <string.h>

#define ROUNDING 1e-9

PRINTF_LIKE(4, 5)
static Verdict verdict(const char *id, Status status, Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Verdict result = {id, status, arena_vprintf(arena, format, args)};
    va_end(args);
    return result;
}

/* Why the input's methods may not all be there, or NULL. */
static const char *gap_doubt(const Input *input, Arena *arena)
{
    if (quality_has_gaps(&input->quality))
        return arena_printf(
            arena, "%s is cut short or lost events, so methods may be missing; record it again",
            input->name);
    return input->profile->omits_processes
               ? arena_printf(arena,
                              "%s holds the profiles of several processes, and only one was read; "
                              "record each alone",
                              input->name)
               : NULL;
}

static bool have_same_bytes(const Profile *a, const Profile *b)
{
    return a->sha256.text && b->sha256.text && strcmp(a->sha256.text, b->sha256.text) == 0;
}

/* A copy of a .mibc or a dump may be a profile that nobody updated, but no two traces are equal. */
static const char *comparison_doubt(const Input *subject, const Input *base, Arena *arena)
{
    const Profile *profile = subject->profile;
    if (profile == base->profile ||
        (have_same_bytes(profile, base->profile) &&
         (profile->form == FORM_TRACE || (profile->file && profile->file == base->profile->file))))
        return "the profile is compared with itself; give the earlier one with --base";
    return gap_doubt(subject, arena) ? gap_doubt(subject, arena) : gap_doubt(base, arena);
}

/* Why a similarity that is high enough does not show that the profiles are alike, or NULL. */
static const char *likeness_doubt(const AuditTotals *totals, bool seem_unrelated, double least,
                                  Arena *arena)
{
    double ran = (double)(totals->methods - totals->never_ran);
    double overlaps = totals->overlaps - (double)totals->never_ran;
    if (ran == 0)
        return "all their counts are 0; collect again, and let the program do its work";
    if (overlaps / ran < least - ROUNDING)
        return arena_printf(arena,
                            "only %s without the %s that never ran in either profile; narrow the "
                            "gate with --filter",
                            show_share(overlaps / ran).text,
                            show_count((double)totals->never_ran).text);
    if (seem_unrelated && (totals->own.methods[SIDE_BASE] || totals->own.methods[SIDE_SUBJECT]) &&
        audit_seems_unrelated(totals))
        return "the profiles seem to come from different programs, and share only the framework; "
               "check --base";
    return NULL;
}

Verdict pgo_gate_min_overlap(const AuditTotals *totals, const Input *subject, const Input *base,
                             bool seem_unrelated, double least, Arena *arena)
{
    const char *id = GATE_MIN_OVERLAP;
    if (!totals)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "there is no profile to compare with; give one with --base"};
    if (comparison_doubt(subject, base, arena))
        return (Verdict){id, STATUS_INCONCLUSIVE, comparison_doubt(subject, base, arena)};
    if (!totals->methods)
        return (Verdict){
            id, STATUS_INCONCLUSIVE,
            "no method has PGO data in either profile; check --filter, or collect again"};
    double similarity = audit_similarity(totals);
    double at_best = audit_similarity_at_best(totals);
    const char *figures = arena_printf(
        arena, "similarity is %s over %s (%zu changed, %zu added, %zu removed)",
        isnan(similarity) ? "unknown" : show_share(similarity).text,
        show_counted((double)totals->methods, "method").text, totals->by_change[CHANGE_CHANGED],
        totals->by_change[CHANGE_ADDED], totals->by_change[CHANGE_REMOVED]);
    if (totals->uncompared < totals->methods &&
        totals->overlaps / (double)totals->methods >= least - ROUNDING) {
        const char *doubt = likeness_doubt(totals, seem_unrelated, least, arena);
        if (doubt)
            return verdict(id, STATUS_INCONCLUSIVE, arena, "%s, but %s", figures, doubt);
        return verdict(id, STATUS_PASS, arena, "%s, at least the required %s%s", figures,
                       show_limit(least).text,
                       have_same_bytes(subject->profile, base->profile)
                           ? "; the two files have the same bytes"
                           : "");
    }
    if (at_best < least - ROUNDING)
        return verdict(id, STATUS_FAIL, arena, "%s, below the required %s", figures,
                       show_limit(least).text);
    if (totals->uncompared)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but %zu cannot be compared, since their counters differ in kind or are "
                       "incomplete; collect both with the same settings%s",
                       figures, totals->uncompared,
                       totals->fit.methods ? "" : ", or give --assemblies");
    return verdict(id, STATUS_INCONCLUSIVE, arena,
                   "%s, below the required %s, but that may be noise: it could be as high as %s; "
                   "collect longer, or merge several runs",
                   figures, show_limit(least).text, show_share(at_best).text);
}

Verdict pgo_gate_max_stale(const FitTotals *totals, const Input *subject, bool has_old_assemblies,
                           double most, Arena *arena)
{
    const char *id = GATE_MAX_STALE;
    if (!totals)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "there are no assemblies to check the profile against; give the build's "
                         "folder with --assemblies"};
    if (gap_doubt(subject, arena))
        return (Verdict){id, STATUS_INCONCLUSIVE, gap_doubt(subject, arena)};
    if (!totals->methods)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "no method has PGO data; check --filter, or collect again"};
    double methods = (double)totals->methods;
    double known = (double)(totals->stale + totals->missing);
    double open = (double)(totals->unknown + totals->unchecked);
    double judged = (double)fit_judged(totals);
    const char *advice =
        totals->in_several_builds
            ? "the folder holds several builds of an assembly, so name one with "
              "--assemblies"
            : "add their assemblies with --assemblies, or leave them out with --filter";
    if (judged == 0)
        return verdict(id, STATUS_INCONCLUSIVE, arena, "none of %s could be checked; %s",
                       show_counted(methods, "method").text, advice);
    const char *figures =
        arena_printf(arena, "%s%s of %s %s stale or missing (%s)",
                     totals->unchecked ? "at least " : "", show_count(known).text,
                     show_counted(judged, totals->unknown ? "checked method" : "method").text,
                     known == 1 ? "is" : "are", show_share(known / judged).text);
    if (known / methods > most + ROUNDING)
        return verdict(id, STATUS_FAIL, arena, "%s, above the limit of %s", figures,
                       show_limit(most).text);
    if ((known + open) / methods <= most + ROUNDING)
        return verdict(id, STATUS_PASS, arena, "%s, within the limit of %s%s", figures,
                       show_limit(most).text,
                       open > 0 ? " even with those that could not be checked" : "");
    if ((known + (double)totals->unknown) / methods > most + ROUNDING || !totals->unchecked)
        return verdict(id, STATUS_INCONCLUSIVE, arena, "%s, and %zu more could not be checked; %s",
                       figures, totals->unknown, advice);
    return verdict(
        id, STATUS_INCONCLUSIVE, arena, "%s, and %zu more may be stale without it showing; %s",
        figures, totals->unchecked,
        has_old_assemblies ? "--old-assemblies lacks them or is not the build that was profiled"
                           : "give the assemblies that were profiled with --old-assemblies");
}

Verdict pgo_gate_max_age(Dated collected, Dated built, bool is_cut, double most_days, Arena *arena)
{
    const char *id = GATE_MAX_AGE;
    if (collected.moment == NO_MOMENT)
        return (Verdict){
            id, STATUS_INCONCLUSIVE,
            "the profile has no date; give --collected DATE, or --git if the file is committed"};
    if (built.moment == NO_MOMENT)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "the date of the build that uses the profile is unknown; give "
                         "--build-date DATE, or --git"};
    double days = provenance_days_between(collected.moment, built.moment);
    if (days <= -1) /* a date without a time is the start of its day */
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "the profile (%s) is newer than the build (%s); check both dates",
                       provenance_show_day(collected.moment).text,
                       provenance_show_day(built.moment).text);
    const char *figures = arena_printf(
        arena, "the profile is %s%.1f days older than the build (%s to %s)",
        collected.is_latest ? "at least " : "", MAX(days, 0.0),
        provenance_show_day(collected.moment).text, provenance_show_day(built.moment).text);
    if (days > most_days)
        return verdict(id, STATUS_FAIL, arena, "%s, above the limit of %g", figures, most_days);
    if (is_cut)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but it is cut short; record or copy it again", figures);
    if (collected.is_latest)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but it may be older than its commit; give --collected DATE", figures);
    return verdict(id, STATUS_PASS, arena, "%s, within the limit of %g", figures, most_days);
}
