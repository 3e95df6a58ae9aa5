/* How methods, branches and call sites are put in words. */
#include <math.h>

#include "model/core/unicode.h"
#include "model/pgo/names.h"
#include "views/pgo/state.h"

const char *pgo_text(const PgoState *state, NameId name)
{
    return names_text(state->sides.subject->profile->names, name);
}

void pgo_add_method_name(const PgoState *state, const AuditedMethod *method, Text *out)
{
    profile_spell_method(out, state->sides.subject->profile->names, audit_method_at(method));
}

const Points *pgo_points(PgoState *state, uint32_t method)
{
    if (state->listed_method != method)
        audit_points(&state->audit, &state->audit.methods.items[method]);
    state->listed_method = work_state() == WORK_DISCARDED ? NO_ID : method;
    return &state->audit.comparer.points;
}

Tone pgo_change_tone(Change change)
{
    static const Tone tones[] = {TONE_QUIET, TONE_DOUBT, TONE_BAD, TONE_ACCENT, TONE_ACCENT};
    return tones[change];
}

Tone pgo_fit_tone(Fit fit)
{
    static const Tone tones[] = {TONE_DOUBT, TONE_GOOD, TONE_BAD, TONE_BAD};
    return tones[fit];
}

void pgo_add_value(const Audit *audit, const ProfileRecord *site, int64_t value, Text *out)
{
    if (site->kind == KIND_VALUE_HISTOGRAM)
        text_printf(out, "%lld", (long long)value);
    else if (value == SLOT_UNKNOWN)
        text_add(out, "(unknown)");
    else
        profile_spell_handle(out, slice_of(names_text(audit->comparer.profiles[SIDE_SUBJECT]->names,
                                                      (NameId)value)));
}

/* Whole percents, except where they would hide that something is rare. */
static void add_percent(Text *out, double share)
{
    if (share > 0 && share < 1 && (share < 0.01 || share > 0.99))
        text_add(out, show_share(share).text);
    else
        text_printf(out, "%.0f%%", 100 * share);
}

/* Drops generic arguments and outer types, and then the start of what is still too long. */
static void shorten_from(Text *out, size_t start)
{
    enum { LONGEST = 20 };
    if (out->len - start <= LONGEST)
        return;
    Text plain = {0};
    method_name_without_arguments(&plain, slice_from(text_slice(out), start));
    Slice name = text_slice(&plain);
    while (name.len > LONGEST && slice_find(name, ".") < name.len)
        name = slice_from(name, slice_find(name, ".") + 1);
    text_truncate(out, start);
    text_add(out, name.len > LONGEST ? "…" : "");
    for (bool cuts = name.len > LONGEST; cuts && name.len >= LONGEST;)
        utf8_next(&name);
    text_add_slice(out, name);
    text_free(&plain);
}

static void add_short_value(const Audit *audit, const ProfileRecord *site, int64_t value,
                            bool in_full, Text *out)
{
    size_t start = out->len;
    pgo_add_value(audit, site, value, out);
    if (!in_full)
        shorten_from(out, start);
}

/* Two types whose names differ only in what is left out for brevity. */
static bool tops_read_alike(const Audit *audit, const Point *point, bool in_full)
{
    if (point->shift.change != CHANGE_CHANGED || point->guess != GUESS_CHANGED)
        return false;
    Text names[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        add_short_value(audit, point->sites[side],
                        profile_likely(audit->comparer.profiles[side], point->sites[side]).value,
                        in_full, &names[side]);
    bool alike = slice_equal(text_slice(&names[SIDE_BASE]), text_slice(&names[SIDE_SUBJECT]));
    text_free(&names[SIDE_BASE]);
    text_free(&names[SIDE_SUBJECT]);
    return alike;
}

static void add_site_side(const Audit *audit, const Point *point, int side, bool in_full, Text *out)
{
    Likely likely = profile_likely(audit->comparer.profiles[side], point->sites[side]);
    if (!likely.slots) {
        text_add(out, likely.filled ? "unknown" : "never reached");
        return;
    }
    if (tops_read_alike(audit, point, in_full))
        text_add(out, names_text(audit->comparer.profiles[side]->names, (NameId)likely.value));
    else
        add_short_value(audit, point->sites[side], likely.value, in_full, out);
    text_add_char(out, ' ');
    add_percent(out, (double)likely.slots / likely.filled);
}

static bool repeats(const Point *point)
{
    return rate_value(&point->rates[SIDE_BASE]) > 1 || rate_value(&point->rates[SIDE_SUBJECT]) > 1;
}

static void add_rate(const Point *point, int side, Text *out)
{
    double rate = rate_value(&point->rates[side]);
    if (isnan(rate))
        text_add(out, "never reached");
    else if (repeats(point))
        text_printf(out, rate < 100 ? "%.1f" : "%.0f", rate);
    else
        add_percent(out, rate);
}

static void add_place(const Point *point, bool in_full, Text *out)
{
    uint32_t offset = (uint32_t)point->offset;
    if (point->kind == POINT_SITE) {
        uint32_t kind = point->sites[point->on[SIDE_SUBJECT]]->kind;
        text_add(out, kind == KIND_TYPE_HISTOGRAM     ? "object type"
                      : kind == KIND_METHOD_HISTOGRAM ? "call target"
                                                      : "length");
    } else {
        text_add(out, point->kind == POINT_BLOCK                     ? "block"
                      : point->kind == POINT_BRANCH || point->target ? "branch"
                                                                     : "exit");
    }
    const char *path = point->line.path;
    if (path)
        text_printf(out, " at %s:%u", slice_file_name(slice_of(path)).data, point->line.line);
    /* An edge starts where its block does, so its end says more. */
    if (path && point->target_line.path == path && point->target_line.line != point->line.line &&
        (in_full || point->kind == POINT_EDGE))
        text_printf(out, ", target line %u", point->target_line.line);
    if (path && !in_full)
        return;
    text_printf(out, " %sIL_%04x", path ? "(" : "at ", offset);
    if (in_full && (point->kind == POINT_BRANCH || (point->kind == POINT_EDGE && point->target)))
        text_printf(out, ", target IL_%04x", (uint32_t)point->target);
    text_add(out, path ? ")" : "");
}

void pgo_add_point(const Audit *audit, const Point *point, bool in_full, Text *out)
{
    static const char *const guesses[] = {"", "is new", "is lost", "changes"};
    add_place(point, in_full, out);
    text_add(out, ": ");
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!point->on[side])
            continue;
        text_add(out, side == SIDE_SUBJECT && point->on[SIDE_BASE] ? " → " : "");
        if (point->kind == POINT_SITE)
            add_site_side(audit, point, side, in_full, out);
        else
            add_rate(point, side, out);
    }
    bool is_counter = point->kind == POINT_EDGE || point->kind == POINT_BLOCK;
    bool has_rate =
        !isnan(fmax(rate_value(&point->rates[SIDE_BASE]), rate_value(&point->rates[SIDE_SUBJECT])));
    if (is_counter && has_rate)
        text_add(out, point->of_busiest ? repeats(point) ? " per run of the hottest branch"
                                                         : " of the hottest branch's runs"
                      : repeats(point)  ? " per call"
                                        : " of calls");
    else if (point->kind == POINT_BRANCH && !repeats(point) && has_rate)
        text_add(out, " taken");
    if (point->guess && in_full)
        text_printf(out, "; the devirtualization guess %s%s", guesses[point->guess],
                    point->shift.change == CHANGE_CHANGED ? "" : ", though that may be noise");
}

void pgo_add_what_changed(PgoState *state, uint32_t method, Text *out)
{
    static const char *const shapes[] = {
        [SHAPE_OTHER_CODE] = "its code changed: other branches",
        [SHAPE_OTHER_METHOD] = "the profiles use different kinds of counter",
        [SHAPE_UNFINISHED] = "it never returned in one profile",
        [SHAPE_NO_COUNTS] = "its counts are all 0 in one profile",
    };
    const MethodDiff *diff = &state->audit.methods.items[method].diff;
    if (diff->change != CHANGE_CHANGED && diff->change != CHANGE_UNSURE)
        return;
    const Points *points = pgo_points(state, method);
    const Point *main = NULL;
    for (size_t i = 0; i < points->count; i++) {
        const Shift *shift = &points->items[i].shift;
        if (shift->change &&
            (!main || shift->change > main->shift.change ||
             (shift->change == main->shift.change && shift->size > main->shift.size + 1e-9)))
            main = &points->items[i];
    }
    if (diff->shape != SHAPE_SAME && !(main && main->shift.change == CHANGE_CHANGED))
        text_add(out, shapes[diff->shape]);
    else if (main)
        pgo_add_point(&state->audit, main, false, out);
    else
        text_add(out, "its call sites differ");
}
