#include "model/requests/latency.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"

static int by_length(const void *list, uint32_t left, uint32_t right)
{
    const Request *a = (const Request *)list + left;
    const Request *b = (const Request *)list + right;
    int order = COMPARE(request_length(a), request_length(b));
    return order ? order : COMPARE(a->state, b->state);
}

static Percentile percentile(const Requests *requests, const IdList *rising, double fraction)
{
    const double rounding = 1 + 1e-9;
    double slower = 1;
    for (size_t i = 0; i < rising->count; i++) {
        const Request *request = &requests->list.items[rising->items[i]];
        if (request->state == REQUEST_FINISHED)
            slower *= 1 - 1 / (double)(rising->count - i);
        if (slower <= (1 - fraction) * rounding)
            return (Percentile){(double)request_length(request), false, rising->items[i]};
    }
    return (Percentile){(double)request_length(&requests->list.items[ARRAY_LAST(*rising)]), true,
                        NO_ID};
}

/* The untimed ones are those that overlap, so the rest are no fair sample. */
static bool has_percentiles(const Latency *latency)
{
    return latency->count && latency->untimed * 100 <= latency->count;
}

Latency latency_of(const Requests *requests, IdList *chosen)
{
    const Percentile unknown = {NAN, false, NO_ID};
    Latency latency = {chosen->count, .p50 = unknown, .p90 = unknown, .p99 = unknown,
                       .max = unknown};
    sort_ids(chosen->items, chosen->count, by_length, requests->list.items);
    double finished_time = 0;
    for (size_t i = 0; i < chosen->count; i++) {
        const Request *request = &requests->list.items[chosen->items[i]];
        latency.finished += request->state == REQUEST_FINISHED;
        latency.open += request->state == REQUEST_OPEN;
        latency.untimed += request->state == REQUEST_UNTIMED;
        latency.failed += request->failed;
        latency.total += (double)request_length(request);
        finished_time += request->state == REQUEST_FINISHED ? (double)request_length(request) : 0;
    }
    latency.mean = NAN;
    if (!has_percentiles(&latency))
        return latency;
    latency.mean = latency.finished ? finished_time / (double)latency.finished : NAN;
    latency.p50 = percentile(requests, chosen, 0.5);
    latency.p90 = percentile(requests, chosen, 0.9);
    latency.p99 = percentile(requests, chosen, 0.99);
    latency.max = percentile(requests, chosen, 1);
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
    while (step + 1 < LATENCY_STEPS && ns >= latency_step_start(step + 1))
        step++;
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
