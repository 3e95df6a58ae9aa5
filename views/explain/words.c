/* A change and its evidence, in sentences. */
#include <math.h>
#include <stdio.h>

#include "views/explain/state.h"
#include "views/pgo/view.h"

static Slice suspect_short_name(const Suspect *suspect)
{
    Slice name = slice_of(suspect->name);
    bool has_parameters = suspect->parts.parameters < UINT16_MAX;
    return slice_from(slice_until(name, has_parameters ? suspect->parts.parameters : name.len),
                      suspect->parts.type);
}

Shown explain_show_points(double fraction)
{
    Shown shown;
    double points = round(100 * fraction);
    snprintf(shown.text, sizeof shown.text, points == 0 ? "0" : "%+.0f", points);
    return shown;
}

static void add_name(const Ledger *ledger, const char *before, SuspectId id, Text *out)
{
    text_add(out, before);
    text_add_slice(out, suspect_short_name(&ledger->suspects.items[id]));
}

static const char *tier_words(CodeKind kind)
{
    return kind == CODE_MINOPT        ? "unoptimised code"
           : kind == CODE_INTERPRETED ? "interpreted code"
           : kind == CODE_OPTIMIZED   ? "optimised code without tiering"
                                      : code_kind_name(kind);
}

static void add_tiers(const Suspect *suspect, Text *out)
{
    text_printf(out, "ran %sas %s before and as %s now", suspect->tier_is_certain ? "" : "mostly ",
                tier_words(suspect->ran_as[SIDE_BASE]), tier_words(suspect->ran_as[SIDE_SUBJECT]));
}

static void add_profile(Explanation *explanation, const Suspect *suspect, Text *out)
{
    static const char *const words[] = {
        [PROFILE_TRIPS] = "loops a different number of times",
        [PROFILE_BRANCHES] = "takes other branches",
        [PROFILE_RECEIVERS] = "calls other receivers",
        [PROFILE_LOST] = "was compiled with a dynamic profile before, and is without one now",
        [PROFILE_GAINED] = "was compiled without a dynamic profile before, and is with one now",
        [PROFILE_STALE] = "has a stale profile",
    };
    text_add(out, words[suspect->profile]);
    const Point *point =
        suspect->profile < PROFILE_LOST ? suspect_main_point(suspect, &explanation->audit) : NULL;
    if (point) {
        text_add(out, "; ");
        pgo_add_point(&explanation->audit, point, false, out);
    } else if (suspect->profile == PROFILE_STALE) {
        text_printf(out, ": %s",
                    fit_reason(explanation->audit.methods.items[suspect->audited].fit.cause));
    }
}

static void add_sizes(const char *before, uint32_t base, uint32_t subject, Text *out)
{
    if (base && subject && base != subject)
        text_printf(out, "%s went from %s to %s bytes", before, show_count(base).text,
                    show_count(subject).text);
}

static void add_inlining(const Ledger *ledger, const Blame *blame, Text *out)
{
    const Presence *host = ledger->suspects.items[blame->host].sides;
    bool is_stated = blame->link && blame->link->reason;
    add_name(ledger, blame->sign > 0 ? "is no longer inlined into " : "is now inlined into ",
             blame->host, out);
    if (is_stated && blame->sign > 0)
        text_printf(out, "; the JIT says: %s", blame->link->reason);
    else if (!is_stated)
        add_sizes(", whose code", host[SIDE_BASE].code_size, host[SIDE_SUBJECT].code_size, out);
}

static void add_ground(Explanation *explanation, const Blame *blame, Text *out)
{
    const Ledger *ledger = &explanation->ledger;
    const Suspect *suspect = &ledger->suspects.items[blame->method];
    const Presence *sides = suspect->sides;
    const char *more = blame->sign > 0 ? "more" : "less";
    switch (blame->ground) {
    case GROUND_TIER:
        add_tiers(suspect, out);
        break;
    case GROUND_TIER_BELOW:
        add_name(ledger, "calls code of another tier: ", blame->inner, out);
        text_add_char(out, ' ');
        add_tiers(&ledger->suspects.items[blame->inner], out);
        break;
    case GROUND_PROFILE:
    case GROUND_TRIPS:
        add_profile(explanation, suspect, out);
        break;
    case GROUND_ADDED:
        text_add(out, blame->sign > 0 ? "is new" : "is gone");
        if (blame->host != blame->method)
            add_name(ledger, blame->sign > 0 ? ", below " : " from ", blame->host, out);
        break;
    case GROUND_NEWLY_CALLED:
        add_name(ledger, blame->sign > 0 ? "is newly called by " : "is no longer called by ",
                 blame->host, out);
        break;
    case GROUND_INLINING:
        add_inlining(ledger, blame, out);
        break;
    case GROUND_EDITED:
        text_printf(out, "does %s since it was edited", more);
        add_sizes(": its IL", sides[SIDE_BASE].il_size, sides[SIDE_SUBJECT].il_size, out);
        break;
    case GROUND_SAME_CODE:
        if (suspect->tier) {
            text_printf(out, "does %s, though it ", more);
            add_tiers(suspect, out);
            break;
        }
        text_printf(out, "does %s, as %s on both sides", more,
                    tier_words(suspect->ran_as[SIDE_SUBJECT]));
        if (suspect_has_other_size(suspect))
            add_sizes("; its code", sides[SIDE_BASE].code_size, sides[SIDE_SUBJECT].code_size, out);
        break;
    case GROUND_SPREAD:
        text_add(out, "calls several methods that each changed a little");
        break;
    case GROUND_UNRECORDED:
        text_printf(out, "takes %s time; the input does not say what code it ran as", more);
        break;
    case GROUND_NOT_MANAGED:
        text_printf(out, "takes %s time, and is not a managed method", more);
        break;
    }
}

void explain_add_evidence(Contest *contest, const Blame *blame, Text *out)
{
    const Ledger *ledger = &contest->explanation.ledger;
    add_ground(&contest->explanation, blame, out);
    if (blame->is_unsampled)
        add_name(ledger, "; the sampler charges that to its caller, ", blame->host, out);
    else if (blame->inner != NO_ID && blame->ground != GROUND_TIER_BELOW)
        add_name(ledger, "; the largest part is in ", blame->inner, out);
}

static void add_ratio(double ratio, bool is_doubtful, Text *out)
{
    const char *takes = is_doubtful ? "may take" : "takes";
    if (ratio >= 2)
        text_printf(out, "%s %.1f times as long", takes, ratio);
    else if (ratio >= 1)
        text_printf(out, "%s %.0f%% slower", is_doubtful ? "may be" : "is", 100 * (ratio - 1));
    else
        text_printf(out, "%s %.0f%% less time", takes, 100 * (1 - ratio));
}

void explain_add_change(const Contest *contest, Text *out)
{
    const Explanation *explanation = &contest->explanation;
    if (contest->is_timed && contest->timing.change == BENCH_SAME) {
        text_add(out, "is as fast as before");
    } else if (!contest->is_timed && !explanation->has_samples) {
        text_add(out, "has no working samples on one side");
    } else if (!contest->is_timed && !explanation->blames.count) {
        text_add(out, "shows no change beyond noise");
    } else if (!contest->is_timed && explanation->yardstick.anchor == ANCHOR_NONE &&
               fabs(explanation->yardstick.ratio - 1) < LEAST_CHANGE) {
        text_add(out, "changed, by an amount that samples cannot show");
    } else {
        add_ratio(contest->is_timed ? contest->timing.ratio : explanation->yardstick.ratio,
                  contest->is_timed ? contest->timing.change == BENCH_UNSURE
                                    : explanation->yardstick.anchor != ANCHOR_METHODS,
                  out);
    }
}

void explain_add_sentence(const ExplainRow *row, Text *out)
{
    const Difference *difference = &row->blame->difference;
    const Ledger *ledger = &row->contest->explanation.ledger;
    if (fabs(difference->points) < row->contest->explanation.yardstick.least)
        text_printf(out, "%s of the samples are in ",
                    show_share(difference->shares[SIDE_SUBJECT]).text);
    else
        text_printf(out, "%.0f points %s in ", 100 * fabs(difference->points),
                    difference->points > 0 ? "are" : "were saved");
    add_name(ledger, "", row->blame->method, out);
    text_printf(out, ", which %s.", row->evidence);
}
