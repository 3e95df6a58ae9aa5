/* Pairs a trace's start and stop marks into named time ranges. Nothing doubtful is paired. */
#pragma once

#include "model/trace/trace.h"

typedef struct {
    int64_t from, to; /* both included */
} TimeRange;

typedef ARRAY(TimeRange) TimeRanges;

/* Of ranges in order and apart, the first that ends at `time` or later; their count if none does.
 */
size_t time_ranges_first_reaching(const TimeRanges *ranges, int64_t time);

/* Indexes into the trace's marks. Either is NO_ID where a mark has no partner. */
typedef struct {
    uint32_t start, stop;
    bool ambiguous; /* it overlaps others, and nothing says which belong together */
} Occurrence;

typedef ARRAY(Occurrence) Occurrences;

/* Of marks of one name, in order of time. The caller frees the result. */
Occurrences intervals_pair(const Trace *trace, const IdList *marks);

typedef struct {
    NameId name;
    TimeRanges ranges; /* in order and apart: concurrent occurrences are merged */
    size_t occurrences;
    size_t unpaired;   /* marks without a partner */
    size_t ambiguous;  /* marks that overlap, with nothing to say which belong together */
    size_t concurrent; /* occurrences that overlap, paired by activity or thread */
    size_t outside;    /* occurrences before or after all samples */
} Interval;

typedef ARRAY(Interval) Intervals;

Intervals intervals_find(const Trace *trace); /* in order of first mark */
void intervals_free(Intervals *intervals);
/* Appends what was left out or merged, such as "1 unpaired mark left out"; nothing when all is
 * well. */
void interval_describe_faults(const Interval *interval, Text *out);
int64_t intervals_time_of_mark(const void *marks, uint32_t id); /* an IdKey */
