/* Searches for the best set of CSEs in a hot method. Times are nanoseconds; unknown is NaN. */
#pragma once

#include "model/core/array.h"
#include "model/core/map.h"
#include "model/core/number.h"
#include "model/core/text.h"

enum { CSE_MOST_BITS = 64, CSE_DEFAULT = 0 /* the index of the default experiment */ };

/* How the JIT was varied. The last stands for a table or folder that does not say. */
typedef enum { WAY_SHIM, WAY_CHECKED, WAY_KNOBS, WAY_UNSTATED } CseWay;

typedef enum {
    CSE_QUEUED,
    CSE_RUNNING,
    CSE_DONE,
    CSE_DUPLICATE,
    CSE_SCREENED, /* its PerfScore kept it from being timed */
    CSE_ERROR,
} CseState;

typedef enum {
    STEP_NONE,    /* finished, skipped or failed */
    STEP_WAIT,    /* for what is running */
    STEP_PREPARE, /* find the method and compile the default */
    STEP_EXPAND,  /* queue the masks that differ from the experiment's in one bit */
    STEP_COMPILE,
    STEP_TIME,
    STEP_TRIAL, /* a few fresh launches of the best, which can rule a win out but not in */
    STEP_REMATCH,
} CseStepKind;

/* What a bit of a mask stands for: an attempt of the JIT, or a set of knobs. */
typedef struct {
    const char *knobs; /* the set's name, or NULL */
    double number, cost, size, defs, uses;
} CseBit;

/* A statement in which a CSE's expression occurs, with those that the JIT merged into it. */
typedef struct {
    unsigned bit;
    const char *file, *text; /* the text is NULL when the source was not at hand */
    double line, last_line;
} CsePlace;

/* Of the plan. All are 0 in a search that a journal of version 1 began, until it is resumed. */
typedef struct {
    size_t launches, confirm_launches;
    double noise;
} CseRules;

typedef struct {
    double ns, count;
} CseCost;

typedef struct {
    const char *host;
    double time;   /* the lower quartile of its iterations */
    uint64_t code; /* a hash of the instructions that it ran; 0 when unknown */
} CseLaunch;

typedef ARRAY(CseLaunch) CseLaunches;

/* What compiling with a mask gave. */
typedef struct {
    uint64_t performed, offered; /* the attempts that were made, and those that were viable */
    uint64_t hash;               /* of the instructions; 0 without a listing */
    double size, score, cse_count;
} CseCode;

typedef struct {
    uint64_t mask;
    bool has_mask; /* a checked JIT does not tell the default's */
    bool by_hand, compiled;
    bool in_full; /* it was asked for, so it gets its launches however slow the first is */
    bool folded;  /* it only revealed the default's mask, and is no experiment of its own */
    CseState state;
    uint32_t parent, original; /* what it extends, and what it duplicates; or NO_ID */
    CseCode code;
    const char *problem; /* with CSE_ERROR */
    const char *runner;  /* while work on it is under way, or NULL */
    CseStepKind step;    /* that work */
    CseLaunches launches;
    CseLaunches beside; /* of the default, if it took turns with those */
    /* The best is measured again in rounds, interleaved with the default. */
    CseLaunches rematch, rematch_default;
    size_t rematch_rounds;            /* 0 while those launches are a trial's */
    bool trial_was_brief;             /* so its launches do not count towards the first round */
    double stated_time, stated_ratio; /* of a table, which has no launches */
} CseExperiment;

typedef struct {
    const char *name, *fingerprint;
} CseHost;

typedef struct {
    const char *name;
    const char *folder;   /* within the results folder; NULL for a table alone */
    const char *settings; /* a hash of what in the plan can change a result; NULL before a start */
    CseWay way;
    double threshold; /* a smaller gain is no win */
    CseRules rules;

    const char *method; /* as C# spells it, like Method.name; NULL until it is known */
    const char *listed_as, *pattern, *tier; /* in listings, for JitDisasm, and the listing's tier */
    uint64_t method_key;                    /* how the way of varying names the method */
    double share;                           /* of the working samples */
    const char *result;                     /* a digest of what the default printed, or NULL */
    bool code_varies;                       /* from launch to launch, under one mask */
    const char *skipped, *error;            /* why, or NULL */

    CseBit bits[CSE_MOST_BITS];
    unsigned width;
    ARRAY(CsePlace) places;
    ARRAY(CseHost) hosts;
    ARRAY(CseExperiment) experiments; /* in the order of queueing; the default is first */

    /* What its jobs took: in all, by launch, and for the masks after the first on each host. */
    CseCost launch, whole_launch;
    double spent_ns, later_masks_ns;
} CseBenchmark;

typedef struct CseResults CseResults;
struct CseResults {
    Arena arena;
    const char *name;
    ARRAY(CseBenchmark *) benchmarks; /* those of the latest run */
    ARRAY(CseBenchmark *) all;        /* owns them, and those that a plan no longer lists */
    bool from_table, from_reference;  /* read from a CSV; written by the reference tool */

    const char *folder; /* NULL unless the listings are at hand */
    const char *plan;   /* its path from the folder, or NULL */
    size_t budget, slots;
    bool live, paused;    /* a runner holds the folder */
    const char *activity; /* what it does outside the experiments, or NULL */
    const char *awaited;  /* the runner that it waits for, while no job has started; or NULL */
    const char *failure;  /* why the latest run ended early, or NULL */
    uint64_t journal_bytes;
    size_t planned;   /* while a run builds: the benchmarks of its plan, */
    double builds_ns; /* and a guess at how long building takes */

    /* Appends the listing; false when there is none. NULL without a folder. */
    bool (*read_listing)(const CseResults *results, const CseBenchmark *benchmark, uint32_t index,
                         Text *out);
};

NEVER_NULL CseResults *cse_results_new(void);
void cse_results_free(CseResults *results); /* accepts NULL */
NEVER_NULL CseBenchmark *cse_add_benchmark(CseResults *results, const char *name); /* to `all` */
void cse_benchmark_clear(CseBenchmark *benchmark); /* keeps its name and folder */
/* Queued. The result is valid until the next is added. */
NEVER_NULL CseExperiment *cse_add_experiment(CseBenchmark *benchmark, uint64_t mask,
                                             uint32_t parent);
/* The experiment that asked for this mask or performed it, or NO_ID. */
uint32_t cse_find_mask(const CseBenchmark *benchmark, uint64_t mask);
bool cse_has_default_on(const CseBenchmark *benchmark, const char *host); /* a time for it */
void cse_widen(CseBenchmark *benchmark, uint64_t mask); /* so that its bits count */
/* No work is under way any more: what was running is queued again. */
void cse_stop_running(CseResults *results);

Shown cse_mask_text(uint64_t mask);                             /* 00000293 */
Shown cse_label(const CseBenchmark *benchmark, uint32_t index); /* that, or "default" */
bool cse_parse_mask(Slice text, uint64_t *mask);                /* hex, with or without 0x */
uint64_t cse_low_bits(unsigned count);

/* The words of the stored formats, by enum value. Each list ends with NULL. */
extern const char *const cse_way_names[], *const cse_state_names[], *const cse_step_names[];
