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

int64_t intervals_time_of_mark(const void *marks, uint32_t id)
{
    return ((const Mark *)marks)[id].time;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const TimeRange *)a)->from, ((const TimeRange *)b)->from);
}

typedef struct {
    uint32_t open;   /* starts that have not stopped */
    uint32_t latest; /* the occurrence of the last of them */
    bool tangled;    /* two starts were open at once, and not all have stopped since */
} Track;

typedef enum { TRACK_BY_ACTIVITY, TRACK_BY_THREAD } Tracking;

static void follow(Occurrences *found, Track *track, uint32_t mark, MarkKind kind)
{
    if (kind == MARK_START) {
        track->tangled = track->open++ > 0;
        if (track->tangled)
            found->items[track->latest].ambiguous = true;
        track->latest = (uint32_t)found->count;
        ARRAY_PUSH(*found, (Occurrence){mark, NO_ID, track->tangled});
    } else if (track->open && !track->tangled) {
        track->open = 0;
        found->items[track->latest].stop = mark;
    } else {
        ARRAY_PUSH(*found, (Occurrence){NO_ID, mark, track->open > 0});
        track->open -= track->open > 0;
    }
}

/* These count up from 0, which is for a mark without a thread or an activity. */
static uint32_t track_key(const Mark *mark, Tracking tracking)
{
    return tracking == TRACK_BY_THREAD ? mark->thread + 1 : mark->activity;
}

static Occurrences pair_marks(const Trace *trace, const IdList *marks, Tracking tracking)
{
    Occurrences found = {0};
    ARRAY_RESERVE(found, 1);
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < marks->count; i++) {
        uint32_t key = track_key(&trace->marks.items[marks->items[i]], tracking);
        lowest = MIN(lowest, key);
        highest = MAX(highest, key);
    }
    Track *tracks = xcalloc(marks->count ? highest - lowest + 1 : 0, sizeof *tracks);
    for (size_t i = 0; i < marks->count && work_is_kept(i, marks->count); i++) {
        const Mark *mark = &trace->marks.items[marks->items[i]];
        follow(&found, &tracks[track_key(mark, tracking) - lowest], marks->items[i], mark->kind);
    }
    free(tracks);
    return found;
}

static Interval count_faults(const Occurrences *found)
{
    Interval interval = {0};
    for (size_t i = 0; i < found->count; i++) {
        Occurrence one = found->items[i];
        interval.ambiguous += one.ambiguous;
        interval.unpaired += !one.ambiguous && (one.start == NO_ID || one.stop == NO_ID);
    }
    return interval;
}

/* Marks that tangle as a whole may still pair up perfectly thread by thread. */
Occurrences intervals_pair(const Trace *trace, const IdList *marks)
{
    Occurrences whole = pair_marks(trace, marks, TRACK_BY_ACTIVITY);
    if (!count_faults(&whole).ambiguous)
        return whole;
    Occurrences by_thread = pair_marks(trace, marks, TRACK_BY_THREAD);
    Interval faults = count_faults(&by_thread);
    bool perfect = !faults.ambiguous && !faults.unpaired;
    free(perfect ? whole.items : by_thread.items);
    return perfect ? by_thread : whole;
}

static Interval interval_of(const Trace *trace, const IdList *marks)
{
    const Mark *all = trace->marks.items;
    Occurrences found = intervals_pair(trace, marks);
    Interval interval = count_faults(&found);
    interval.name = all[marks->items[0]].name;
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].start != NO_ID && found.items[i].stop != NO_ID)
            ARRAY_PUSH(interval.ranges,
                       (TimeRange){all[found.items[i].start].time, all[found.items[i].stop].time});
    ARRAY_FREE(found);
    return interval;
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
    uint32_t *order = sort_unsorted_ids(trace->marks.count);
    sort_ids_by_key(order, trace->marks.count, intervals_time_of_mark, trace->marks.items);
    for (size_t i = 0; i < trace->marks.count && work_is_kept(i, trace->marks.count); i++) {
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
        Interval interval = interval_of(trace, &groups.items[i]);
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
