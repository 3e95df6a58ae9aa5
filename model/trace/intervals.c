#include "model/trace/intervals.h"

#include "model/core/number.h"
#include "model/core/sort.h"

size_t time_ranges_first_reaching(const TimeRanges *ranges, int64_t time)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].to < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int by_time(const void *context, uint32_t a, uint32_t b)
{
    const Mark *marks = context;
    return COMPARE(marks[a].time, marks[b].time);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const TimeRange *)a)->from, ((const TimeRange *)b)->from);
}

typedef struct {
    size_t open;    /* starts that have not stopped */
    size_t tangled; /* marks since two starts were open at once */
    int64_t since;
} Track;

typedef enum { TRACK_BY_ACTIVITY, TRACK_BY_THREAD } Tracking;

static void follow(Interval *interval, Track *track, const Mark *mark)
{
    if (mark->kind == MARK_START) {
        track->tangled += track->tangled ? 1 : 2 * track->open;
        track->since = mark->time;
        track->open++;
    } else if (!track->open) {
        interval->unpaired++;
    } else if (!track->tangled) {
        track->open = 0;
        ARRAY_PUSH(interval->ranges, (TimeRange){track->since, mark->time});
    } else {
        track->tangled++;
        if (--track->open == 0) {
            interval->ambiguous += track->tangled;
            track->tangled = 0;
        }
    }
}

static Interval pair_marks(const Trace *trace, const IdList *marks, Tracking tracking)
{
    Interval interval = {.name = trace->marks.items[marks->items[0]].name};
    Map track_by_key = {0};
    ARRAY(Track) tracks = {0};
    ARRAY_RESERVE(tracks, 1);
    for (size_t i = 0; i < marks->count; i++) {
        const Mark *mark = &trace->marks.items[marks->items[i]];
        uint32_t *track =
            map_slot(&track_by_key, tracking == TRACK_BY_THREAD ? mark->thread : mark->activity);
        if (*track == NO_ID) {
            *track = (uint32_t)tracks.count;
            ARRAY_PUSH(tracks, (Track){0});
        }
        follow(&interval, &tracks.items[*track], mark);
    }
    for (size_t i = 0; i < tracks.count; i++) {
        interval.ambiguous += tracks.items[i].tangled;
        interval.unpaired += tracks.items[i].tangled ? 0 : tracks.items[i].open;
    }
    map_free(&track_by_key);
    ARRAY_FREE(tracks);
    return interval;
}

/* Marks that tangle as a whole may still pair up perfectly thread by thread. */
static Interval pair_best(const Trace *trace, const IdList *marks)
{
    Interval whole = pair_marks(trace, marks, TRACK_BY_ACTIVITY);
    if (!whole.ambiguous)
        return whole;
    Interval by_thread = pair_marks(trace, marks, TRACK_BY_THREAD);
    bool perfect = !by_thread.ambiguous && !by_thread.unpaired;
    free(perfect ? whole.ranges.items : by_thread.ranges.items);
    return perfect ? by_thread : whole;
}

static void merge_ranges(Interval *interval, TimeRange sampled)
{
    TimeRanges *ranges = &interval->ranges;
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        TimeRange range = ranges->items[i];
        if (range.to < sampled.from || range.from > sampled.to) {
            interval->outside++;
            continue;
        }
        interval->occurrences++;
        if (kept && range.from <= ranges->items[kept - 1].to) {
            interval->concurrent += range.from < ranges->items[kept - 1].to;
            ranges->items[kept - 1].to = MAX(ranges->items[kept - 1].to, range.to);
        } else {
            ranges->items[kept++] = range;
        }
    }
    ranges->count = kept;
}

static TimeRange sampled_range(const Samples *samples)
{
    /* A browser build without probes still writes one sample as it starts. */
    if (samples->count < 2)
        return (TimeRange){TIME_UNKNOWN, TIME_NEVER};
    TimeRange range = {TIME_NEVER, TIME_UNKNOWN};
    FOR_EACH_SAMPLE (sample, samples)
        range = (TimeRange){MIN(range.from, sample.time), MAX(range.to, sample.time)};
    return range;
}

Intervals intervals_find(const Trace *trace)
{
    Intervals intervals = {0};
    ARRAY(IdList) groups = {0};
    ARRAY_RESERVE(groups, 1);
    Map group_by_name = {0};
    uint32_t *order = sort_new_ids(trace->marks.count, by_time, trace->marks.items);
    for (size_t i = 0; i < trace->marks.count; i++) {
        const Mark *mark = &trace->marks.items[order[i]];
        if (mark->kind == MARK_POINT)
            continue;
        uint32_t *group = map_slot(&group_by_name, mark->name);
        if (*group == NO_ID) {
            *group = (uint32_t)groups.count;
            ARRAY_PUSH(groups, (IdList){0});
        }
        ARRAY_PUSH(groups.items[*group], order[i]);
    }
    TimeRange sampled = groups.count ? sampled_range(&trace->ranked->samples) : (TimeRange){0};
    for (size_t i = 0; i < groups.count; i++) {
        Interval interval = pair_best(trace, &groups.items[i]);
        merge_ranges(&interval, sampled);
        ARRAY_PUSH(intervals, interval);
        ARRAY_FREE(groups.items[i]);
    }
    free(order);
    map_free(&group_by_name);
    ARRAY_FREE(groups);
    return intervals;
}

void intervals_free(Intervals *intervals)
{
    for (size_t i = 0; i < intervals->count; i++)
        ARRAY_FREE(intervals->items[i].ranges);
    ARRAY_FREE(*intervals);
}

void interval_describe_faults(const Interval *interval, Text *out)
{
    const struct {
        size_t count;
        const char *noun, *fate;
    } faults[] = {
        {interval->unpaired, "unpaired mark", "left out"},
        {interval->ambiguous, "overlapping mark", "left out"},
        {interval->outside, "occurrence", "outside the sampled time left out"},
        {interval->concurrent, "overlapping occurrence", "merged"},
    };
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].count)
            text_printf(out, "%s%s %s", out->len > start ? ", " : "",
                        show_counted((double)faults[i].count, faults[i].noun).text, faults[i].fate);
}
