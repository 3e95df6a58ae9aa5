/* Where the time of a request went, or that of a group of them. */
#include <math.h>

#include "model/core/number.h"
#include "views/requests/state.h"

enum { TITLE_WIDTH = 14, FIGURE_WIDTH = 9, MOST_SITES = 4 };

typedef struct {
    const RequestsState *state;
    const uint32_t *members;
    size_t count;
    Account own, other;
    bool has_other;
} AccountTable;

static Shown show_part(double ns)
{
    return isnan(ns) ? (Shown){"-"} : ns == 0 ? (Shown){"0"} : show_duration(ns);
}

static void add_figures(Lines *out, Tone tone, const char *title, const char *own,
                        const char *other)
{
    lines_add(out, tone, "%-*s %*s %*s", TITLE_WIDTH, title, FIGURE_WIDTH, own, FIGURE_WIDTH,
              other);
    ARRAY_LAST(out->lines).hang = TITLE_WIDTH + 2 * FIGURE_WIDTH + 4;
}

static void extend_with_site(const AccountTable *table, const SiteTime *site, TimePart part,
                             Lines *out)
{
    Text text = {0};
    requests_describe_site_time(table->state->trace, site, part, &text);
    lines_extend(out, TONE_PLAIN, "%s", text_str(&text));
    text_free(&text);
}

static void add_sites(const AccountTable *table, TimePart part, Lines *out)
{
    SiteTimes sites = accounts_by_site(&table->state->accounts, table->members, table->count, part);
    double sum = 0;
    for (size_t i = 0; i < sites.count; i++)
        sum += sites.items[i].ns;
    for (size_t i = 0; i < MIN(sites.count, MOST_SITES); i++) {
        double share = sites.items[i].ns / sum;
        double ns = share * table->own.ns[part];
        if (i && ns < table->own.total / 50)
            break;
        if (i)
            add_figures(out, TONE_PLAIN, "", "", "");
        lines_extend(out, TONE_PLAIN, "  ");
        if (sites.count > 1)
            lines_extend(out, TONE_QUIET, "%s: ", show_duration(ns / (double)table->count).text);
        extend_with_site(table, &sites.items[i], part, out);
    }
    ARRAY_FREE(sites);
}

static void extend_with_unrecorded(const AccountTable *table, Lines *out)
{
    const char *separator = "  not recorded, so counted here: ";
    for (TimePart part = 0; part < PART_OTHER; part++) {
        if (table->state->accounts.recorded[part])
            continue;
        lines_extend(out, TONE_QUIET, "%s%s", separator, requests_part_words(part)->title);
        separator = ", ";
    }
}

static void add_table(const AccountTable *table, Lines *out)
{
    const Account *own = &table->own;
    TimePart largest = PART_OTHER;
    for (TimePart part = 0; part < PART_OTHER; part++)
        largest = own->ns[part] > own->ns[largest] ? part : largest;
    for (TimePart part = 0; part < PART_COUNT; part++) {
        if (!(own->ns[part] > 0) && !(table->has_other && table->other.ns[part] > 0))
            continue;
        Shown other = table->count > 1   ? show_share(own->ns[part] / own->total)
                      : table->has_other ? show_part(table->other.ns[part])
                                         : (Shown){""};
        add_figures(out, part == largest ? TONE_STRONG : TONE_PLAIN,
                    requests_part_words(part)->title,
                    show_part(own->ns[part] / (double)table->count).text, other.text);
        if (part == PART_OTHER)
            extend_with_unrecorded(table, out);
        else if (own->ns[part] > 0)
            add_sites(table, part, out);
    }
}

static void add_title(const RequestsState *state, const Request *request, Lines *out)
{
    Text scratch = {0};
    lines_add(out, TONE_STRONG, "%s", request_name(&state->requests, request, &scratch));
    text_free(&scratch);
    lines_extend(out, TONE_PLAIN, ", from %.3f s", (double)request->start / 1e9);
    if (request->failed)
        lines_extend(out, TONE_BAD, "; ended in an unhandled exception");
    if (request->state == REQUEST_OPEN)
        lines_extend(out, TONE_DOUBT, "; still open when the recording ended");
}

void requests_detail_one(const Page *page, RowId row, Lines *out)
{
    const RequestsState *state = requests_state(page);
    const uint32_t index = (uint32_t)row;
    const Request *request = &state->requests.list.items[index];
    add_title(state, request, out);
    if (request->state == REQUEST_UNTIMED) {
        lines_add(out, TONE_DOUBT, "It overlaps others, and no activity id says when it stopped.");
        return;
    }
    const uint32_t *median = &state->medians[request->route];
    AccountTable table = {state, &index, 1, accounts_sum(&state->accounts, &index, 1),
                          .has_other = *median != NO_ID};
    if (table.has_other)
        table.other = accounts_sum(&state->accounts, median, 1);
    add_figures(out, TONE_QUIET, "", request->state == REQUEST_OPEN ? "So far" : "This one",
                table.has_other ? "Median" : "");
    if (table.has_other)
        lines_extend(out, TONE_QUIET, "  of %s", state->requests.routes.items[request->route]);
    add_figures(out, TONE_PLAIN, "In all", show_part(table.own.total).text,
                table.has_other ? show_part(table.other.total).text : "");
    add_table(&table, out);
}

void requests_detail_group(const RequestsState *state, const RequestGroup *group, Lines *out)
{
    const Latency *latency = &group->latency;
    lines_add(out, TONE_STRONG, "%s", group->name);
    lines_extend(out, TONE_PLAIN, ": %s", show_counted((double)latency->count, state->noun).text);
    if (latency->failed)
        lines_extend(out, TONE_BAD, ", %s failed", show_count((double)latency->failed).text);
    if (latency->open)
        lines_extend(out, TONE_DOUBT, ", %s still open", show_count((double)latency->open).text);
    if (latency->count == latency->untimed)
        return;
    /* The untimed ones sort first, since they have no length. */
    AccountTable table = {state, group->members.items + latency->untimed,
                          latency->count - latency->untimed, .own = group->account};
    add_figures(out, TONE_QUIET, "", "Mean", table.count > 1 ? "Share" : "");
    add_table(&table, out);
}
