#include "model/analysis/pgo_gates.h"

#include <math.h>

#define ROUNDING 1e-9
#define HAS_GAPS "an input is cut short or lost events, so methods may be missing; record it again"

PRINTF_LIKE(4, 5)
static Verdict verdict(const char *id, Status status, Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Verdict result = {id, status, arena_vprintf(arena, format, args)};
    va_end(args);
    return result;
}

Verdict gate_min_overlap(const AuditTotals *totals, bool has_gaps, double least, Arena *arena)
{
    const char *id = GATE_MIN_OVERLAP;
    if (!totals)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "there is no profile to compare with; give one with --base"};
    if (has_gaps)
        return (Verdict){id, STATUS_INCONCLUSIVE, HAS_GAPS};
    if (!totals->methods)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "no method has data on either side; check the filter, or collect again"};
    double similarity = audit_similarity(totals);
    double at_best = audit_similarity_at_best(totals);
    const char *figures = arena_printf(
        arena, "similarity is %s over %s (%zu changed, %zu added, %zu removed)",
        isnan(similarity) ? "unknown" : show_share(similarity).text,
        show_counted((double)totals->methods, "method").text, totals->by_change[CHANGE_CHANGED],
        totals->by_change[CHANGE_ADDED], totals->by_change[CHANGE_REMOVED]);
    if (totals->uncompared < totals->methods &&
        totals->overlaps / (double)totals->methods >= least - ROUNDING)
        return verdict(id, STATUS_PASS, arena, "%s, at least %s", figures, show_limit(least).text);
    if (at_best < least - ROUNDING)
        return verdict(id, STATUS_FAIL, arena, "%s, below %s", figures, show_limit(least).text);
    if (totals->uncompared)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but %zu were counted in ways that do not compare; collect both alike, "
                       "or give --assemblies",
                       figures, totals->uncompared);
    return verdict(id, STATUS_INCONCLUSIVE, arena,
                   "%s, below %s, but without noise it could be %s; collect longer, or merge "
                   "several runs",
                   figures, show_limit(least).text, show_share(at_best).text);
}

Verdict gate_max_stale(const FitTotals *totals, bool has_gaps, double most, Arena *arena)
{
    const char *id = GATE_MAX_STALE;
    if (!totals)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "there is no IL to judge by; give the build's folder with --assemblies"};
    if (has_gaps)
        return (Verdict){id, STATUS_INCONCLUSIVE, HAS_GAPS};
    if (!totals->methods)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "no method has data; check the filter, or collect again"};
    double methods = (double)totals->methods;
    double known = (double)(totals->stale + totals->missing);
    double open = (double)(totals->unknown + totals->unchecked);
    const char *figures =
        arena_printf(arena, "%s%s of %s %s stale or missing (%s)", open > 0 ? "at least " : "",
                     show_count(known).text, show_counted(methods, "method").text,
                     known == 1 ? "is" : "are", show_share(known / methods).text);
    if (known / methods > most + ROUNDING)
        return verdict(id, STATUS_FAIL, arena, "%s, above %s", figures, show_limit(most).text);
    if ((known + open) / methods <= most + ROUNDING && totals->unknown < totals->methods)
        return verdict(id, STATUS_PASS, arena, "%s, within %s%s", figures, show_limit(most).text,
                       open > 0 ? " even with those that could not be checked" : "");
    if ((known + (double)totals->unknown) / methods > most + ROUNDING || !totals->unchecked)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, and %zu could not be judged; add their assemblies with --assemblies",
                       figures, totals->unknown);
    return verdict(id, STATUS_INCONCLUSIVE, arena,
                   "%s, and %zu fit by their offsets alone; give the assemblies that were profiled "
                   "with --old-assemblies",
                   figures, totals->unchecked);
}

Verdict gate_max_age(Dated collected, Dated built, bool is_cut, double most_days, Arena *arena)
{
    const char *id = GATE_MAX_AGE;
    if (collected.moment == NO_MOMENT)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "nothing says when the profile was collected; give --collected or --git"};
    if (built.moment == NO_MOMENT)
        return (Verdict){id, STATUS_INCONCLUSIVE,
                         "the date of the consuming build is unknown; give --build-date or --git"};
    double days = days_between(collected.moment, built.moment);
    if (days <= -1) /* a date without a time is the start of its day */
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "the profile (%s) is newer than the build (%s); check both dates",
                       show_day(collected.moment).text, show_day(built.moment).text);
    const char *figures =
        arena_printf(arena, "the profile is %s%.1f days older than the build (%s to %s)",
                     collected.is_latest ? "at least " : "", MAX(days, 0.0),
                     show_day(collected.moment).text, show_day(built.moment).text);
    if (days > most_days)
        return verdict(id, STATUS_FAIL, arena, "%s, above %g", figures, most_days);
    if (is_cut)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but it is cut short; record or copy it again", figures);
    if (collected.is_latest)
        return verdict(id, STATUS_INCONCLUSIVE, arena,
                       "%s, but a commit gives only a lower bound; give --collected", figures);
    return verdict(id, STATUS_PASS, arena, "%s, within %g", figures, most_days);
}
