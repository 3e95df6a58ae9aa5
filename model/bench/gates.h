/* The verdicts on a comparison. Their reasons live in the arena. */
#pragma once

#include "model/bench/compare.h"
#include "model/core/verdict.h"

/* What is no obstacle to a pass. */
typedef struct {
    bool failed, removed, unsure, machine;
} BenchAccepted;

/* `empty` is a report of either side that has no cases, or NULL. */
Verdict bench_gate_time(const BenchComparison *comparison, const Input *empty,
                        BenchAccepted accepted, Arena *arena);
Verdict bench_gate_allocations(const BenchComparison *comparison, const Input *empty,
                               BenchAccepted accepted, Arena *arena);
Verdict bench_gate_lacking(int side); /* on time, when that side has no report */
/* The slower or faster pair that changed most; NULL when there is none. */
const BenchPair *bench_largest_change(const BenchComparison *comparison, BenchChange change);
/* The pair whose allocation grew by the most bytes; NULL when there is none. */
const BenchPair *bench_largest_growth(const BenchComparison *comparison);
/* Appends "1.52 times the time (1.41 to 1.60)", or both times where there is no ratio. */
void bench_describe_ratio(const BenchPair *pair, Text *out);
/* "85.0 times faster (50.0 to 100)", from a ratio of times and its interval. */
void bench_describe_speed(double ratio, double low, double high, Text *out);
void bench_describe_change(const BenchPair *pair, Text *out); /* "is 4.48 times slower (...)" */
/* Appends "about 8 launches a side would decide it". */
void bench_describe_need(size_t launches, const char *what, Text *out);
