/* perf's samples, from its text or from its file. Which event is ranked is known only at the end.
 */
#pragma once

#include "loaders/export/export.h"

/* The symbol of a frame whose file is at hand, and has no name for it. */
#define PERF_STRIPPED_SYMBOL "[stripped]"

typedef struct {
    int64_t time;
    uint64_t pid, tid;
    NameId command, event; /* in the export's texts */
    NameId measure;        /* the event, on whatever kind of core */
    double period;         /* NAN when not printed */
    StackId text_stack;
    bool idle;
} NamedSample;

typedef struct {
    Export export;
    ARRAY(NamedSample) samples;
    bool has_times, has_pids;
    bool is_of_text;                                /* so perf named the frames */
    bool saw_double_mapping, saw_nameless_assembly; /* in frames without a name */
    bool has_r2r_names;                             /* from a jitdump */
    Map pids_with_names;                            /* from that or a perf map */
} PerfSamples;

void perf_samples_begin(PerfSamples *perf, const Loading *loading, const char *dialect);
/* Each frame is a text "symbol (image)", the innermost first. It may add one to them. */
void perf_samples_add(PerfSamples *perf, NamedSample sample, IdList *frames);
/* Fills the trace if `ok`, and frees the rest. Returns `ok`. */
bool perf_samples_finish(PerfSamples *perf, bool ok);
