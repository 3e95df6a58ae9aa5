/* The headline of a page of requests, and the same for scripts. */
#include <math.h>

#include "model/core/number.h"
#include "model/runtime/topics.h"
#include "views/page/inputs.h"
#include "views/requests/state.h"
#include "views/requests/time_bar.h"

enum { NAMED_BLOCKERS = 2 };

static Cell in_ms(double ns)
{
    return cell_of(CELL_MS, ns / NS_PER_MS);
}

static void add_facts(Page *page, const RequestsState *state)
{
    const Latency *all = &state->chosen.latency;
    bool is_known = state->requests.list.count || state->requests.began_before ||
                    topic_recorded(state->trace, TOPIC_REQUESTS) == RECORDED_YES;
    const struct {
        const char *key;
        size_t count;
    } counts[] = {{"requests", all->count},
                  {"finished", all->finished},
                  {"open", all->open},
                  {"untimed", all->untimed},
                  {"began_before", state->requests.began_before}};
    page_add_fact(page, "activity", cell_text(state->requests.activity));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        page_add_fact(page, counts[i].key, is_known ? cell_count(counts[i].count) : UNKNOWN_CELL);
    page_add_fact(page, "failed",
                  state->requests.has_ids && requests_are_served(&state->requests)
                      ? cell_count(all->failed)
                      : UNKNOWN_CELL);
    page_add_fact(page, "p50_ms", in_ms(all->p50.ns));
    page_add_fact(page, "p90_ms", in_ms(all->p90.ns));
    page_add_fact(page, "p99_ms", in_ms(all->p99.ns));
    page_add_fact(page, "p99_is_lower_bound",
                  isnan(all->p99.ns) ? UNKNOWN_CELL : cell_flag(all->p99.at_least));
    page_add_fact(page, "max_ms", in_ms(all->max.ns));
    page_add_fact(page, "mean_ms", in_ms(all->mean));
    bool is_timed = all->count > all->untimed;
    page_add_fact(page, "total_ms", is_timed ? in_ms(all->total) : UNKNOWN_CELL);
    for (TimePart part = 0; part < PART_COUNT; part++)
        page_add_fact(page, requests_part_words(part)->key,
                      is_timed ? in_ms(state->chosen.account.ns[part]) : UNKNOWN_CELL);
}

static void describe_counts(Page *page, const RequestsState *state)
{
    const Latency *all = &state->chosen.latency;
    Lines *lines = &page->headline;
    size_t routes = state->routes_in_use;
    lines_add_fact(lines, requests_are_served(&state->requests) ? "Requests" : "Activity", "%s",
                   show_count((double)all->count).text);
    if (all->count < state->requests.list.count)
        lines_extend(lines, TONE_PLAIN, " of %s",
                     show_count((double)state->requests.list.count).text);
    if (routes == 1)
        lines_extend(
            lines, TONE_PLAIN, ", all %s",
            state->routes[state->requests.list.items[state->chosen.members.items[0]].route].name);
    else if (routes)
        lines_extend(lines, TONE_PLAIN, " %s %s routes",
                     requests_are_served(&state->requests) ? "on" : "HTTP calls to",
                     show_count((double)routes).text);
    if (all->failed)
        lines_extend(lines, TONE_BAD, "; %s failed", show_count((double)all->failed).text);
    if (all->open)
        lines_extend(lines, TONE_DOUBT, "; %s still open at the end",
                     show_count((double)all->open).text);
    if (all->untimed)
        lines_extend(lines, TONE_DOUBT, "; %s cannot be timed",
                     show_count((double)all->untimed).text);
}

static void describe_earlier(Page *page, const RequestsState *state)
{
    Lines *lines = &page->headline;
    if (state->requests.began_before)
        lines_add_fact(lines, "Earlier", "%s began before the recording did",
                       show_count((double)state->requests.began_before).text);
    if (state->requests.last_early_stop)
        lines_extend(lines, TONE_PLAIN, ", and ended by %s",
                     show_duration((double)state->requests.last_early_stop).text);
}

static void describe_latency(Page *page, const RequestsState *state)
{
    static const char *const names[] = {"median", ", p99", ", max"};
    const Latency *all = &state->chosen.latency;
    const Percentile figures[] = {all->p50, all->p99, all->max};
    lines_add_fact(&page->headline, "Duration", "%s", "");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        lines_extend(&page->headline, TONE_PLAIN, "%s %s%s", names[i],
                     figures[i].at_least ? "over " : "", show_duration(figures[i].ns).text);
    Text histogram = {0};
    requests_add_histogram(state, &state->chosen.members, &histogram);
    lines_extend(&page->headline, TONE_QUIET, "   %s ", requests_show_step(state->first_step).text);
    lines_extend(&page->headline, TONE_ACCENT, "%s", text_str(&histogram));
    lines_extend(&page->headline, TONE_QUIET, " %s", requests_show_step(state->end_step).text);
    text_free(&histogram);
}

static void describe_largest_site(Page *page, const RequestsState *state, TimePart part)
{
    const IdList *members = &state->chosen.members;
    SiteTimes sites = accounts_by_site(&state->accounts, members->items, members->count, part);
    if (sites.count && sites.items[0].ns > state->chosen.account.total / 10) {
        Text text = {0};
        sites.items[0].label = part == PART_CHILD ? 0 : sites.items[0].label;
        requests_describe_site_time(state->trace, &sites.items[0], part, &text);
        lines_add_fact(&page->headline, requests_part_words(part)->column, "%s: %s",
                       show_duration(MIN(sites.items[0].ns, state->chosen.account.ns[part])).text,
                       text_str(&text));
        text_free(&text);
    }
    ARRAY_FREE(sites);
}

static void describe_time(Page *page, const RequestsState *state)
{
    TimePart largest = time_bar_add(&page->headline, &state->chosen.account);
    if (largest != PART_OTHER)
        describe_largest_site(page, state, largest);
    time_bar_explain_rest(&page->headline, &state->chosen.account,
                          starvation_makes_queues(&state->starvation));
}

static void describe_pool(Page *page, const RequestsState *state)
{
    const Starvation *pool = &state->starvation;
    bool is_known = topic_recorded(state->trace, TOPIC_POOL) == RECORDED_YES;
    Text site = {0};
    if (pool->blockers.count && pool->blockers.items[0].site != NO_ID)
        requests_add_site(state->trace, pool->blockers.items[0].site, true, &site);
    page_add_fact(page, "pool_starved_ms", is_known ? cell_time(pool->time) : UNKNOWN_CELL);
    page_add_fact(page, "pool_threads_added", is_known ? cell_count(pool->added) : UNKNOWN_CELL);
    page_add_fact(page, "pool_blocked_by", cell_text(text_str(&site)));
    if (pool->time) {
        lines_add_fact(&page->headline, "Pool", "%s", "");
        lines_extend(&page->headline, TONE_BAD, "The thread pool was starved for %s",
                     show_duration((double)pool->time).text);
        lines_extend(&page->headline, TONE_PLAIN, ", and grew to %s",
                     show_counted(pool->most_threads, "thread").text);
        if (!pool->blockers.count)
            lines_add_fact(&page->headline, "", "%s",
                           "No recorded wait explains it: look for long work in the Cost pane");
    }
    for (size_t i = 0; i < MIN(pool->blockers.count, NAMED_BLOCKERS); i++) {
        const Blocker *blocker = &pool->blockers.items[i];
        if (blocker->blocked < pool->blockers.items[0].blocked / 10)
            break;
        text_clear(&site);
        requests_add_site(state->trace, blocker->site, false, &site);
        text_printf(&site, " blocked up to %s of them%s", show_count(blocker->threads).text,
                    blocker->label ? " in " : "");
        requests_add_wait(state->trace, blocker->label, &site);
        lines_add_fact(&page->headline, "", "%s", text_str(&site));
    }
    text_free(&site);
}

static void warn(Page *page, const RequestsState *state)
{
    const char *name = input_short_name(state->input);
    const Latency *all = &state->chosen.latency;
    if (all->untimed)
        page_warn(page, "requests.untimed",
                  "%s: %s overlapped with no activity ids to pair their starts and stops; "
                  "`clrlens collect` records the ids, as does the provider "
                  "System.Threading.Tasks.TplEventSource:0x80:4",
                  name, show_counted((double)all->untimed, state->noun).text);
    for (size_t i = 0; i < state->trace->measures.count; i++) {
        const Measure *measure = state->trace->measures.items[i];
        if (measure->kind == MEASURE_THREAD_TIME && measure->samples.count &&
            requests_are_served(&state->requests))
            page_warn(page, "requests.sampler",
                      "%s: the runtime's sampler stopped every thread each millisecond, so "
                      "requests took longer than they do without it",
                      name);
    }
}

void requests_summarise(Page *page)
{
    const RequestsState *state = requests_state(page);
    add_facts(page, state);
    if (state->requests.list.count || state->requests.began_before) {
        describe_counts(page, state);
        warn(page, state);
    }
    bool is_timed = !isnan(state->chosen.latency.p50.ns);
    if (is_timed)
        describe_latency(page, state);
    describe_pool(page, state);
    if (is_timed)
        describe_time(page, state);
    describe_earlier(page, state);
}
