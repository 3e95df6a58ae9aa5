#include "model/requests/latency.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"

static int64_t length_then_state(const void *list, uint32_t id)
{
    const Request *request = (const Request *)list + id;
    return MIN(request_length(request), INT64_MAX / 4) * 4 + request->state;
}

/* `finished` tells of each in `rising`. The fractions rise too. */
static void find_percentiles(const Requests *requests, const IdList *rising, const bool *finished,
                             Latency *latency)
{
    const double rounding = 1 + 1e-9;
    const double fractions[] = {0.5, 0.9, 0.99, 1};
    Percentile *found[] = {&latency->p50, &latency->p90, &latency->p99, &latency->max};
    const Request *list = requests->list.items;
    size_t next = 0;
    double slower = 1;
    for (size_t i = 0; i < rising->count && next < COUNT_OF(found); i++) {
        if (finished[i])
            slower *= 1 - 1 / (double)(rising->count - i);
        while (next < COUNT_OF(found) && slower <= (1 - fractions[next]) * rounding)
            *found[next++] = (Percentile){(double)request_length(&list[rising->items[i]]), false,
                                          rising->items[i]};
    }
    while (next < COUNT_OF(found))
        *found[next++] =
            (Percentile){(double)request_length(&list[ARRAY_LAST(*rising)]), true, NO_ID};
}

/* The untimed ones are those that overlap, so the rest are no fair sample. */
static bool has_percentiles(const Latency *latency)
{
    return latency->count && latency->untimed * 100 <= latency->count;
}

Latency latency_of(const Requests *requests, IdList *chosen)
{
    const Percentile unknown = {NAN, false, NO_ID};
    sort_ids_by_key(chosen->items, chosen->count, length_then_state, requests->list.items);
    /* Callers count on the order, which one alone has. */
    if (work_state() == WORK_DISCARDED)
        chosen->count = MIN(chosen->count, (size_t)1);
    Latency latency = {chosen->count, .p50 = unknown, .p90 = unknown, .p99 = unknown,
                       .max = unknown};
    bool *finished = xcalloc(chosen->count, sizeof *finished);
    double finished_time = 0;
    for (size_t i = 0; i < chosen->count && work_is_kept(i, chosen->count); i++) {
        const Request *request = &requests->list.items[chosen->items[i]];
        latency.finished += finished[i] = request->state == REQUEST_FINISHED;
        latency.open += request->state == REQUEST_OPEN;
        latency.untimed += request->state == REQUEST_UNTIMED;
        latency.failed += request->failed;
        latency.total += (double)request_length(request);
        finished_time += request->state == REQUEST_FINISHED ? (double)request_length(request) : 0;
    }
    latency.mean = NAN;
    if (has_percentiles(&latency)) {
        latency.mean = latency.finished ? finished_time / (double)latency.finished : NAN;
        find_percentiles(requests, chosen, finished, &latency);
    }
    free(finished);
    return latency;
}

int64_t latency_step_start(size_t step)
{
    static const int64_t first_three[] = {1000, 2000, 5000};
    int64_t start = step ? first_three[(step - 1) % 3] : 0;
    for (; step > 3; step -= 3)
        start *= 10;
    return start;
}

size_t latency_step(int64_t ns)
{
    size_t step = 0;
    for (int64_t start = latency_step_start(1); step + 1 < LATENCY_STEPS && ns >= start; step++)
        start = step % 3 == 1 ? start / 2 * 5 : start * 2;
    return step;
}

Verdict latency_judge_p99(const Requests *requests, IdList *chosen, double limit, const char *doubt,
                          Arena *arena)
{
    const char *id = "requests.max-p99";
    Latency latency = latency_of(requests, chosen);
    Text reason = {0};
    if (!has_percentiles(&latency)) {
        if (latency.untimed)
            text_printf(&reason,
                        "%s of %s cannot be timed without activity ids; record with `clrlens "
                        "collect --profile requests`",
                        show_count((double)latency.untimed).text,
                        show_counted((double)latency.count, "request").text);
        else
            text_add(&reason, doubt ? doubt : "there is no request to judge");
        return verdict_conclude(id, STATUS_INCONCLUSIVE, &reason, arena);
    }
    size_t over = 0;
    for (size_t i = 0; i < chosen->count; i++)
        over += (double)request_length(&requests->list.items[chosen->items[i]]) > limit;
    bool fails = latency.p99.ns > limit;
    text_printf(&reason, "the 99th percentile of %s is %s%s, against a limit of %s",
                show_counted((double)latency.count, "request").text,
                latency.p99.at_least ? "at least " : "", show_duration(latency.p99.ns).text,
                show_duration(limit).text);
    if (over)
        text_printf(&reason, "; %s took longer than the limit", show_count((double)over).text);
    if (!doubt && !fails && latency.p99.at_least)
        doubt = "the slowest were still open at the end; record for longer";
    if (!doubt && !fails && latency.untimed && (over + latency.untimed) * 100 > latency.count)
        doubt = "those that could not be timed may exceed it; record again";
    if (doubt)
        text_printf(&reason, "; but %s", doubt);
    return verdict_conclude(id,
                            doubt   ? STATUS_INCONCLUSIVE
                            : fails ? STATUS_FAIL
                                    : STATUS_PASS,
                            &reason, arena);
}
