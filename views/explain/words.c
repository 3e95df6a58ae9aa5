/* A row's change and its evidence, in sentences. */
#include <math.h>
#include <stdio.h>

#include "model/explain/places.h"
#include "model/trace/trust.h"
#include "views/explain/state.h"
#include "views/pgo/view.h"

Slice explain_short_name(const CandidateMethod *method)
{
    Slice name = slice_of(method->name);
    bool has_parameters = method->parts.parameters < UINT16_MAX;
    name = slice_from(slice_until(name, has_parameters ? method->parts.parameters : name.len),
                      method->parts.type);
    return slice_until(name, slice_find(name, " [state machine]"));
}

const char *explain_unit_words(const Work *work)
{
    static const char *const words[] = {
        [PER_OPERATION] = " per operation", [PER_REQUEST] = " per request",
        [PER_INTERVAL] = " each time",      [PER_RUN] = "",
        [PER_SECOND] = " per second",       [PER_SAMPLE] = " of the samples"};
    return words[work->unit];
}

const char *explain_kind_words(Spent spent)
{
    static const char *const words[COUNTED_BYTES] = {[SPENT_CPU] = "CPU",
                                                     [SPENT_GC] = "GC pauses",
                                                     [SPENT_THROWING] = "exceptions",
                                                     [SPENT_JIT] = "JIT",
                                                     [SPENT_LOCK] = "lock waits",
                                                     [SPENT_BLOCKED] = "blocked",
                                                     [SPENT_CALL] = "HTTP calls",
                                                     [SPENT_AWAIT] = "awaits",
                                                     [SPENT_UNSEEN] = "other waiting",
                                                     [SPENT_QUEUE] = "waiting for a CPU"};
    return words[spent];
}

Shown explain_show_amount(const Work *work, double amount)
{
    return work->unit == PER_SAMPLE ? show_share(amount) : show_duration(amount);
}

Shown explain_show_change(const Work *work, double change)
{
    Shown shown;
    snprintf(shown.text, sizeof shown.text, "%c%.40s", change < 0 ? '-' : '+',
             explain_show_amount(work, fabs(change)).text);
    return shown;
}

static void add_name(const CostTable *table, const char *before, CandidateId id, Text *out)
{
    text_add(out, before);
    text_add_slice(out, explain_short_name(table_method(table, id)));
}

static const char *tier_words(CodeKind kind)
{
    return kind == CODE_MINOPT        ? "unoptimised code"
           : kind == CODE_INTERPRETED ? "interpreted code"
           : kind == CODE_OPTIMIZED   ? "optimised code without tiering or dynamic PGO"
                                      : code_kind_name(kind);
}

static void add_tiers(const CandidateMethod *method, Text *out)
{
    if (method->sides[SIDE_BASE].ran_as == CODE_TIER1 &&
        method->sides[SIDE_SUBJECT].ran_as == CODE_OPTIMIZED) {
        text_add(out, "ran as Tier-1 before; now it skips tiering, so it gets no dynamic PGO");
        return;
    }
    text_printf(out, "ran as %s before and as %s now", tier_words(method->sides[SIDE_BASE].ran_as),
                tier_words(method->sides[SIDE_SUBJECT].ran_as));
}

static void add_profile(Explanation *explanation, const CandidateMethod *method, Text *out)
{
    static const char *const words[] = {
        [PROFILE_TRIPS] = "loops a different number of times",
        [PROFILE_BRANCHES] = "takes other branches",
        [PROFILE_RECEIVERS] = "makes its virtual calls on other types",
        [PROFILE_LOST] = "was compiled with dynamic PGO data before, and without it now",
        [PROFILE_GAINED] = "was compiled without dynamic PGO data before, and with it now",
        [PROFILE_STALE] = "has a stale PGO profile",
    };
    text_add(out, words[method->profile]);
    const Point *point = method->profile < PROFILE_LOST
                             ? code_changes_main_point(method, &explanation->audit)
                             : NULL;
    if (point) {
        text_add(out, "; ");
        pgo_add_point(&explanation->audit, point, false, out);
    } else if (method->profile == PROFILE_STALE) {
        text_printf(out, ": %s",
                    fit_reason(explanation->audit.methods.items[method->audited].fit.cause));
    }
}

static void add_sizes(const char *before, uint32_t base, uint32_t subject, Text *out)
{
    if (base && subject && base != subject)
        text_printf(out, "%s went from %s to %s bytes", before, show_count(base).text,
                    show_count(subject).text);
}

static void add_inlining(const CostTable *table, const MethodChange *change, Text *out)
{
    const Presence *host = table_method(table, change->host)->sides;
    bool is_stated = change->call && change->call->reason;
    add_name(table, change->sign > 0 ? "is no longer inlined into " : "is now inlined into ",
             change->host, out);
    if (is_stated && change->sign > 0)
        text_printf(out, "; the JIT says: %s", change->call->reason);
    else if (!is_stated)
        add_sizes(", whose code", host[SIDE_BASE].code_size, host[SIDE_SUBJECT].code_size, out);
}

static void add_same_code(const CandidateMethod *method, int sign, Text *out)
{
    const Presence *sides = method->sides;
    text_printf(out, "does %s work", sign > 0 ? "more" : "less");
    if (sides[SIDE_BASE].ran_as != sides[SIDE_SUBJECT].ran_as)
        return;
    text_printf(out, ", and ran as %s in both builds", tier_words(sides[SIDE_SUBJECT].ran_as));
    if (code_changes_other_size(method))
        add_sizes("; its code", sides[SIDE_BASE].code_size, sides[SIDE_SUBJECT].code_size, out);
}

static void add_code_ground(Explanation *explanation, const MethodChange *change, Text *out)
{
    const CostTable *table = &explanation->table;
    const CandidateMethod *method = table_method(table, change->method);
    const Presence *sides = method->sides;
    bool grew = change->sign > 0;
    const char *more = grew ? "more" : "less";
    switch (change->ground) {
    case GROUND_TIER:
        add_tiers(method, out);
        if (!method->is_own && change->host != change->method)
            add_name(table, ", when called from ", change->host, out);
        break;
    case GROUND_PROFILE:
    case GROUND_TRIPS:
        add_profile(explanation, method, out);
        break;
    case GROUND_ADDED:
        text_add(out, grew ? "is new" : "is gone");
        if (change->host != change->method)
            add_name(table, grew ? ", called from " : " from ", change->host, out);
        break;
    case GROUND_NEWLY_CALLED:
        add_name(table, grew ? "is newly called by " : "is no longer called by ", change->host,
                 out);
        break;
    case GROUND_INLINING:
        add_inlining(table, change, out);
        break;
    case GROUND_EDITED:
        text_printf(out, "was edited, and does %s work", more);
        add_sizes(": its IL", sides[SIDE_BASE].il_size, sides[SIDE_SUBJECT].il_size, out);
        break;
    case GROUND_CALLS_MORE:
        text_printf(out, "spends %s time in ", more);
        add_name(table, "", change->helper, out);
        text_add(out, ", unlike that method's other callers");
        break;
    case GROUND_LIBRARY:
        text_printf(out, "is library code that does %s work, with none of your code on its stack",
                    more);
        break;
    case GROUND_SPREAD:
        text_add(out, "calls several methods that each changed a little");
        break;
    case GROUND_UNPLACED:
        text_printf(
            out, "spends that time in itself or a callee; .NET's sampler cannot tell which, so %s",
            trust_exact_sampler_advice(table->work.runs.items[0].input->trace));
        break;
    case GROUND_UNRECORDED:
        text_printf(out, "takes %s time; the trace does not say how it was compiled", more);
        break;
    case GROUND_NOT_MANAGED:
        text_printf(out, "takes %s time, and is not a managed method", more);
        break;
    default:
        add_same_code(method, change->sign, out);
    }
}

static Shown show_rate(double count)
{
    return count >= 10 || count == 0 ? show_count(round(count)) : show_ratio(count);
}

/* ", 3.5 times per request (0 before)" */
static void add_counts(const Work *work, const MethodChange *change, Text *out)
{
    if (change->counts[heavy_side(change->sign)] > 0)
        text_printf(out, ", %s times%s (%s before)", show_rate(change->counts[SIDE_SUBJECT]).text,
                    explain_unit_words(work), show_rate(change->counts[SIDE_BASE]).text);
}

static void add_allocations(const Work *work, const MethodChange *change, const char *type,
                            Text *out)
{
    if (!(change->counts[heavy_side(change->sign)] > 0)) {
        text_add(out, "triggers GCs; to see what it allocates, record with `clrlens collect`");
        return;
    }
    text_printf(out, "allocates %s%s (%s before)", show_bytes(change->counts[SIDE_SUBJECT]).text,
                explain_unit_words(work), show_bytes(change->counts[SIDE_BASE]).text);
    if (*type)
        text_printf(out, ", most of the difference in %s", type);
}

static void add_blocking(const CostTable *table, const MethodChange *change, const char *kind,
                         Text *out)
{
    bool is_sampled_truly = table->work.runs.items[0].input->trace->own_sampler;
    text_add(out, *kind || is_sampled_truly ? "blocks its thread" : "is blocked or in native code");
    if (*kind) {
        text_printf(out, " in %s", kind);
        add_counts(&table->work, change, out);
    }
    if (strcmp(kind, "Task.Wait") == 0 && table->work.overlaps)
        text_add(out, "; that is sync-over-async");
}

static void add_lock(const CostTable *table, const MethodChange *change, Text *out)
{
    text_add(out, "waits for a lock");
    add_counts(&table->work, change, out);
    CandidateId holder = places_lock_holder(table, change);
    if (holder != NO_ID && holder != change->method)
        add_name(table, "; the thread that holds it is mostly in ", holder, out);
}

static void add_event_ground(const CostTable *table, const MethodChange *change, Text *out)
{
    const Work *work = &table->work;
    const char *label = trace_text(work->runs.items[0].input->trace, change->label);
    switch (change->ground) {
    case GROUND_ALLOCATES:
        add_allocations(work, change, label, out);
        return;
    case GROUND_LOCK:
        add_lock(table, change, out);
        return;
    case GROUND_BLOCKED:
        add_blocking(table, change, label, out);
        return;
    case GROUND_UNSEEN:
        if (change->method == change->host)
            text_add(out, "waits without holding a thread, as in an await");
        else
            text_printf(out,
                        "is the last method to resume in %s, which waits without holding a thread",
                        label);
        text_add(out, "; record with `--profile default,awaits` to see which await it is");
        return;
    case GROUND_COLLECTS:
        text_add(out, "calls GC.Collect");
        break;
    case GROUND_THROWS:
        text_printf(out, "throws %s", *label ? label : "exceptions");
        break;
    case GROUND_LOST_R2R:
        text_printf(out, "calls methods that %s",
                    change->sign > 0 ? "lost their R2R code, and waits for the JIT"
                                     : "now have R2R code, and waits less for the JIT");
        break;
    case GROUND_COMPILES:
        text_add(out, "waits for the JIT");
        break;
    case GROUND_CALL:
        text_printf(out, "awaits HTTP calls%s%s", *label ? " to " : "", label);
        break;
    default:
        text_add(out, "awaits a task");
    }
    add_counts(work, change, out);
}

void explain_add_evidence(Comparison *comparison, const MethodChange *change, Text *out)
{
    const CostTable *table = &comparison->explanation.table;
    bool is_of_events = change->ground >= GROUND_ALLOCATES || change->ground == GROUND_LOST_R2R;
    if (is_of_events)
        add_event_ground(table, change, out);
    else
        add_code_ground(&comparison->explanation, change, out);
    if (explanation_blames_connecting(&comparison->explanation, change))
        text_printf(out, ", and %s opens a connection for each",
                    change->sign > 0 ? "now" : "no longer");
    if (is_of_events && change->helper != NO_ID)
        add_name(table, ", through ", change->helper, out);
    if (change->ground == GROUND_LIBRARY && change->label)
        text_printf(out, ", in %s",
                    trace_text(table->work.runs.items[0].input->trace, change->label));
    if (change->is_unsampled)
        add_name(table, "; its samples show in its caller, ", change->host, out);
    else if (change->inner != NO_ID &&
             (!is_of_events || (change->ground == GROUND_BLOCKED && !change->label)))
        add_name(table, "; the largest part is in ", change->inner, out);
    if (change->main_caller != NO_ID)
        add_name(table, "; most of that is in calls from ", change->main_caller, out);
    if (change->may_be_queueing)
        text_add(
            out,
            "; this may only be a side effect of the methods above, which keep the threads busy");
}

void explain_add_sentence(const ExplainRow *row, Text *out)
{
    const Work *work = &row->comparison->explanation.table.work;
    const MethodChange *change = row->change;
    text_add_slice(out, explain_short_name(row_method(row, change->method)));
    if (row->place)
        text_printf(out, " (%s)", row->place);
    if (work_has_unit(work))
        text_printf(out, " %s %s", change->sign > 0 ? "added" : "saved",
                    show_duration(fabs(change_of(change))).text);
    else
        text_printf(out, " went from %s to %s",
                    explain_show_amount(work, change->amounts[SIDE_BASE]).text,
                    explain_show_amount(work, change->amounts[SIDE_SUBJECT]).text);
    text_printf(out, "%s. It %s.", explain_unit_words(work), row->evidence);
}
