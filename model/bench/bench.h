/* A report of benchmark results. Times are nanoseconds for one operation; unknown is NaN. */
#pragma once

#include <stdint.h>

#include "model/core/array.h"
#include "model/core/stats.h"
#include "model/core/text.h"

typedef struct {
    const char *name, *value;
} BenchSetting;

typedef struct {
    const BenchSetting *items;
    size_t count;
} BenchSettings;

/* How a case was run. No text is NULL. */
typedef struct {
    const char *text;    /* as reported: "Job-ABCDEF(Server=True, LaunchCount=3)" */
    const char *id;      /* "Job-ABCDEF" */
    const char *name;    /* the id if a person chose it, or "" */
    const char *key;     /* equal for the same job in two runs, whatever its launch count */
    const char *setup;   /* the settings, without those that only say how long to measure */
    const char *runtime; /* "" when it is the report's own */
    BenchSettings settings;
    BenchSettings environment; /* the variables that the job sets */
    double stated_launches;
    bool is_debug;
} BenchJob;

/* The iterations of one process. A summary may give no more than the median or the mean. */
typedef struct {
    const double *values; /* in run order; none when the report has only a summary */
    size_t count;
    double quartile, median, tail; /* the 25th, 50th and 90th percentile */
    Bounds quartile_bounds;        /* how well its own iterations fix the quartile */
    double mean;
    double mean_error; /* how far the mean may be off, if a table gives no more; otherwise 0 */
} BenchLaunch;

typedef struct {
    const char *name, *unit;
    double value;
} BenchMetric;

typedef struct {
    const char *name;       /* Namespace.Type.Method(arguments); each job repeats it */
    const char *short_name; /* without the namespace */
    const char *type;       /* with its namespace */
    const char *method;
    const char *title;      /* its description, or the method again */
    const char *parameters; /* "A=1&B=2", or "" */
    const BenchJob *job;
    const BenchLaunch *launches; /* none when it failed */
    size_t launch_count;
    double samples, mean, median, least, most; /* of all launches, as the report states them */
    double allocated;                          /* bytes for one operation */
    const BenchMetric *metrics;
    size_t metric_count;
    bool is_partial; /* it has times, but fewer launches or iterations than the report states */
} BenchCase;

typedef enum { DATE_UNKNOWN, DATE_FROM_TITLE, DATE_FROM_FILE } BenchDateSource;

/* No text is NULL. */
typedef struct {
    Arena arena;
    const char *title, *version;
    const char *os, *processor, *architecture;
    const char *runtime; /* of the program that launched the jobs */
    double cores;
    double measured_ns; /* the sum of the iterations that it lists; its run took longer */
    int64_t date;       /* seconds since 1970. A title gives local time, which is taken as UTC */
    BenchDateSource date_source;
    bool is_debug;   /* a debug build, or a debugger was attached */
    bool is_table;   /* of timings, whose names were typed and whose times may be coarse */
    bool is_summary; /* one of BenchmarkDotNet's tables, which give no full names */
    ARRAY(const BenchJob *) jobs;
    ARRAY(BenchCase) cases;
} BenchReport;

void bench_report_free(BenchReport *report); /* accepts NULL */
bool bench_same_hardware(const BenchReport *a, const BenchReport *b);
/* The same hardware, and the same version of the system. */
bool bench_same_machine(const BenchReport *a, const BenchReport *b);
/* The job's runtime if it names one, or else the report's. */
const char *bench_runtime(const BenchReport *report, const BenchJob *job);
const char *bench_setting(BenchSettings settings, const char *name); /* NULL when absent */
/* Borrows the values, of which there is at least one. */
BenchLaunch bench_launch_of(const double *values, size_t count);
/* The lower quartile; of a summary that lacks it, the median or else the mean. */
double bench_launch_time(const BenchLaunch *launch);
