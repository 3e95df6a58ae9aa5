/* A study: inputs, and gates on them. Its paths are relative to its own folder. */
#pragma once

#include "model/bench/timings.h"
#include "model/core/verdict.h"
#include "model/trace/scope.h"
#include "model/workspace.h"

enum { STUDY_VERSION = 1, SHA256_TEXT_SIZE = 65 };
#define STUDY_KEY "study"
#define SEALER "clrlens " CLRLENS_VERSION
#define ATTRIBUTION_COMMAND "attribution"

typedef enum { WRITTEN_AS_TEXT, WRITTEN_AS_NUMBER, WRITTEN_AS_TRUE, WRITTEN_AS_FALSE } WrittenAs;

/* A list gives one for each of its values. */
typedef struct {
    const char *key, *value;
    WrittenAs form;
} StudySetting;

typedef struct {
    const StudySetting *items;
    size_t count;
} StudySettings;

/* The program that a trace was recorded from. */
typedef struct StudyBuild {
    const char *path; /* NULL when the study names none */
    char sha256[SHA256_TEXT_SIZE];
    const char *id; /* that its linker gave it; or NULL */
} StudyBuild;

typedef struct {
    const char *path;
    ScopeRequest scope;
    Strings symbols;
    StudyBuild build;
    bool holds_symbols;                /* or may: it is a folder, a PDB, a binary or a map */
    size_t first_loaded, loaded_count; /* what the path holds, among the workspace's inputs */
} StudyInput;

/* Indexes of the study's inputs. */
typedef struct {
    const uint32_t *items;
    size_t count;
} InputRefs;

/* The runs at one duty level, at one dose, or with the profiler on or off. */
typedef struct {
    double amount;
    InputRefs inputs;
    const char *condition; /* picks among the timings of those inputs; may be NULL */
} StudyLevel;

typedef struct {
    const StudyLevel *items; /* by rising amount; none when the control is missing */
    size_t count;
} StudyLevels;

typedef struct {
    const char *waiver;        /* why the decision may do without it; NULL when it is required */
    const char *counter, *per; /* the first is NULL when the control is missing */
    InputRefs low, high;
    double min_ratio;
} CounterControl;

/* One decision of an attribution gate. */
typedef struct {
    StudySettings factors;
    StudySettings settings; /* of `clrlens cost` */
    InputRefs replicates;
    const char *duty_center;
    StudyLevels duty;
    CounterControl branch, memory;
    const char *target; /* the workload that holds the center; may be NULL */
    Strings sentinels;
    StudyLevels doses;
    double tolerance;
    const char *observed; /* the workload; may be NULL */
    StudyLevel profiler_on, profiler_off;
    double max_effect;
} StudyCell;

typedef struct {
    const char *name, *command, *hypothesis;
    StudySettings settings;
    InputRefs inputs, base;
    bool scoped_by_input;   /* its scope settings have gone into its inputs, where they set none */
    const StudyCell *cells; /* of an attribution gate */
    size_t cell_count;
    bool needs_one_cell; /* to proceed, and not all */
} StudyGate;

/* A verdict or a line of a checklist, as a bundle keeps it. */
typedef struct {
    const char *gate, *cell; /* the cell is "" outside a matrix */
    Verdict verdict;
} StudyOutcome;

typedef ARRAY(StudyOutcome) StudyOutcomes;

/* What a bundle says of itself. Its members have been verified. */
typedef struct {
    const char *path, *sealed_by;
    char digest[SHA256_TEXT_SIZE];
    size_t member_count;
    const StudyOutcome *recorded;
    size_t recorded_count;
} BundleSeal;

typedef struct {
    const char *path; /* as the study would write it */
    const char *role; /* such as "input" */
    uint64_t bytes;
} SealedFile;

typedef struct {
    const char *name, *value, *file;
} SealedVariable;

/* What went into a new bundle. */
typedef struct {
    Arena arena;
    char digest[SHA256_TEXT_SIZE];
    Status status; /* of the study */
    ARRAY(SealedFile) files;
    ARRAY(SealedVariable) variables; /* that the plans among the files set */
    ARRAY(const char *) links_left_out;
} SealedContents;

typedef struct Study {
    Arena arena;
    const char *name;
    const char *file_name;
    const char *folder; /* "" or a path that ends with a slash */
    Slice text;         /* the bytes of its file */
    StudySettings environment;
    Strings attachments;
    ARRAY(StudyInput) inputs;
    ARRAY(StudyGate) gates;
    const BundleSeal *seal;         /* NULL outside a bundle */
    size_t sealed_depth;            /* the folders of its bundle that lie above it */
    void (*release)(void *storage); /* of the files that a bundle was unpacked to; may be NULL */
    void *storage;
} Study;

/* The keys of a gate that are no option of its view. Each list ends with NULL. */
extern const char *const study_gate_keys[], *const study_attribution_keys[];

void study_free(Study *study); /* accepts NULL */
void sealed_contents_free(SealedContents *contents);
/* A path of the study as the program must open it. */
const char *study_resolve(const Study *study, const char *path, Arena *arena);
/* With slashes only, and no "." or ".." but at the start. Fails for an absolute path. */
bool study_tidy_path(const char *path, Arena *arena, const char **tidy, Error *error);
size_t study_levels_up(const char *tidy); /* how many times it starts with ".." */
/* The tidy path that leads from an absolute folder to an absolute path. */
const char *study_path_between(const char *folder, const char *path, Arena *arena);
const char *study_setting(StudySettings settings, const char *key); /* NULL when absent */
/* Whether they have one path and the same symbols, so that one loading serves both. */
bool study_inputs_load_alike(const StudyInput *a, const StudyInput *b);

/* What these inputs of the workspace's study hold. */
InputSpan study_loaded(const Workspace *workspace, InputRefs refs, Arena *arena);
