/* What the files of the Hardware pane share. */
#pragma once

#include "model/hardware/metrics.h"
#include "views/hardware/options.h"
#include "views/page/view.h"

typedef enum { BY_FUNCTION, BY_MODULE, BY_INTERVAL, BY_THREAD, BY_TIME, MEANING_COUNT } RowMeaning;

typedef struct {
    const char *name, *brief, *module;
    const CounterSum *sums; /* one for each counter */
    TimeRange range;        /* of an occurrence or a step */
    size_t occurrences;     /* of an interval; they are the rows that follow it */
    uint32_t thread;
    bool is_occurrence, is_whole, is_timed, is_doubtful;
} HardwareRow;

typedef struct {
    const Trace *trace;
    RowMeaning by;
    CounterPlan plan;
    Centers centers;
    const CounterSum *total;
    uint32_t lead; /* the counter that shares are of */
    ARRAY(HardwareRow) rows;
    ARRAY(CounterSum *) tables;
} HardwareState;

typedef struct {
    const char *key, *title, *words, *help;
    bool is_share;
    int drop_rank;
} MetricLabel;

extern const char *const hardware_row_meanings[MEANING_COUNT];
extern const MetricLabel metric_labels[METRIC_COUNT];

static inline const HardwareRow *hardware_row(const Page *page, RowId row)
{
    return &((const HardwareState *)page->state)->rows.items[row];
}

static inline const char *hardware_counter_name(const HardwareState *state, size_t counter)
{
    return trace_text(state->trace, state->trace->hardware.counters.items[counter].name);
}

bool hardware_fill_rows(Page *page, HardwareState *state, const Scope *scope, Error *error);
void hardware_add_columns(Page *page, const HardwareState *state);
void hardware_add_summary(Page *page, const HardwareState *state);
void hardware_detail(const Page *page, RowId row, Lines *out);

double hardware_share(const HardwareState *state, const CounterSum *sums, size_t counter);
Cell hardware_metric_cell(const HardwareState *state, Metric metric, const CounterSum *sums,
                          Text *scratch);
void hardware_add_compact(Text *out, double events); /* 12.3M */
