#include <math.h>

#include "model/core/number.h"
#include "model/method/source_name.h"
#include "views/requests/state.h"

const PartWords *requests_part_words(TimePart part)
{
    static const PartWords words[PART_COUNT] = {
        [PART_GC] = {"gc_ms", "GC", "GC pauses",
                     "time in which the GC had paused the process, whoever allocated"},
        [PART_LOCK] = {"lock_ms", "Locks", "Locks", "waiting for a lock"},
        [PART_JIT] = {"jit_ms", "JIT", "JIT", "waiting for methods to be compiled"},
        [PART_WAIT] = {"wait_ms", "Blocked", "Blocking waits",
                       "a thread was blocked, as in Task.Wait or .Result"},
        [PART_CHILD] = {"child_ms", "HTTP", "HTTP calls", "waiting for calls through HttpClient"},
        [PART_AWAIT] = {"await_ms", "Awaits", "Awaits", "in awaits other than HTTP calls"},
        [PART_CPU] = {"cpu_ms", "CPU", "CPU",
                      "running, according to the CPU samples that belong to the request"},
        [PART_OTHER] = {"other_ms", "Other", "Other",
                        "time that no recorded event explains, usually an await"},
    };
    return &words[part];
}

void requests_add_site(const Trace *trace, MethodId site, bool in_full, Text *out)
{
    if (site == NO_ID) {
        text_add(out, "unknown code");
        return;
    }
    const Method *method = &trace->methods.items[site];
    Slice name = names_slice(trace->names, method->name);
    NameParts parts = method->parts;
    Text source = {0};
    if (source_name_spell(&source, name, method->parts, &parts))
        name = text_slice(&source);
    name = slice_until(name, MIN(parts.parameters, slice_find(name, " [state machine]")));
    text_add_slice(out, slice_from(name, in_full ? 0 : parts.type));
    text_free(&source);
}

void requests_add_wait(const Trace *trace, NameId label, Text *out)
{
    Slice name = names_slice(trace->names, label);
    name = slice_until(name, slice_find(name, "("));
    Slice type = slice_until(name, slice_find_last(name, '.'));
    size_t dot = slice_find_last(type, '.');
    text_add_slice(out, slice_from(name, dot < type.len ? dot + 1 : 0));
}

void requests_describe_site_time(const Trace *trace, const SiteTime *time, TimePart part, Text *out)
{
    size_t start = out->len;
    if (part == PART_CHILD)
        text_add(out, trace_text(trace, time->label));
    else if (part == PART_WAIT)
        requests_add_wait(trace, time->label, out);
    if (out->len == start || time->site != NO_ID) {
        text_add(out, out->len > start ? " in " : "");
        requests_add_site(trace, time->site, false, out);
    }
    if (part == PART_CPU || part == PART_JIT)
        text_printf(out, ", %s",
                    show_counted((double)time->count, part == PART_CPU ? "sample" : "method").text);
    else if (time->count > 1)
        text_printf(out, ", %s", show_counted((double)time->count, "time").text);
}

Cell requests_percentile_cell(Percentile percentile, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_MS, percentile.ns / NS_PER_MS), scratch, "%s%s",
                         percentile.at_least ? ">" : "", show_duration(percentile.ns).text);
}

void requests_add_histogram(const RequestsState *state, const IdList *members, Text *out)
{
    double counts[LATENCY_STEPS] = {0};
    for (size_t i = 0; i < members->count; i++) {
        const Request *request = &state->requests.list.items[members->items[i]];
        counts[latency_step(request_length(request))] += request->state != REQUEST_UNTIMED;
    }
    lines_add_sparkline_to(out, counts + state->first_step, state->end_step - state->first_step);
}

Shown requests_show_step(size_t step)
{
    Shown shown = show_duration((double)latency_step_start(step));
    char *unit = strchr(shown.text, ' ');
    char *decimals = strchr(shown.text, '.');
    if (decimals)
        memmove(decimals, unit, strlen(unit) + 1);
    return shown;
}

Cell requests_part_cell(double ns)
{
    Cell cell = cell_of(CELL_MS, ns / NS_PER_MS);
    cell.shown = ns == 0 ? "" : NULL;
    return cell;
}

void requests_add_part_columns(Page *page, Cell (*get)(const Page *, RowId, size_t, Text *),
                               const Audience *audience)
{
    enum { SLOWEST = 20 };
    const RequestsState *state = requests_state(page);
    const Account *all = &state->chosen.account;
    const IdList *rising = &state->chosen.members;
    size_t count = MIN(rising->count, SLOWEST);
    Account tail =
        count ? accounts_sum(&state->accounts, rising->items + rising->count - count, count) : *all;
    for (TimePart part = 0; part < PART_COUNT; part++) {
        const PartWords *words = requests_part_words(part);
        bool has_time = (all->ns[part] > all->total / 100 || tail.ns[part] > tail.total / 100) &&
                        (part != PART_OTHER || all->ns[part] < all->total);
        Column column = {words->key,
                         words->column,
                         .get_nth = get,
                         .nth = part,
                         .width = 7,
                         .drop_rank = 2,
                         .help = words->help,
                         .audience = audience ? *audience : has_time ? FOR_ALL : FOR_SCRIPTS};
        for (TimePart other = 0; other < PART_COUNT; other++)
            column.drop_rank += all->ns[other] > all->ns[part];
        page_add_columns(page, &column, 1);
    }
}
