/* What the parts of the method page share. */
#pragma once

#include "model/method/identity.h"
#include "views/cost/view.h"
#include "views/page/inputs.h"

/* A name that some input has for a method. */
typedef struct {
    const char *name;  /* of a symbol that IL2CPP made: the managed method's */
    const char *frame; /* as a trace has it; NULL in other inputs */
    const char *module;
    const Input *input;
} Sighting;

typedef ARRAY(Sighting) Sightings;

/* One method, and its namesakes: the overloads and instantiations in every input. */
typedef struct {
    const char *name, *module;
    Sightings family;
} MethodTarget;

/* A row: one thing that is known, and the way to its pane. */
typedef struct {
    const char *key;
    const MethodTarget *target;
    const Input *input; /* may be NULL */
    const char *text;
    Tone tone;
    double share, self_share; /* NAN when it has none */
    const char *other;        /* the caller, callee or benchmark; may be NULL */
    Lines detail;

    const char *command; /* NULL when it leads nowhere */
    const char *select;
    InputTest suits; /* if set, the pane has to choose the part's input among those of this kind */
    VersionId frame; /* of a native part */
    CostMode mode;
    const Option *option; /* to set on the way, or NULL */
    const char *value;
} Part;

typedef struct {
    ARRAY(MethodTarget) targets;
    ARRAY(Part) parts;
    ARRAY(Page *) source_pages; /* without rows; their states hold the figures of other subjects */
} MethodState;

/* targets.c */
void method_find_targets(Page *page, MethodState *state, const char *pattern);
/* Whether an input's name for a method means the target. */
Identity target_identity(const MethodTarget *target, const char *name);
Identity target_identity_in(const MethodTarget *target, const Input *input, const char *name);
bool target_is_in(const MethodTarget *target, const Input *input); /* or a namesake is */
/* Adds a part for each way in which an input cannot tell the target from another method. */
void method_add_doubts(Page *page, const MethodTarget *target);
/* The name under which the Cost pane lists it. */
const char *method_source_name(const char *name, Arena *arena);

/* parts.c */
bool method_is_baseline(const Page *page,
                        const Input *input); /* a benchmark's trace goes with its report */
void method_show_input(Page *page, const Input *input); /* lists it once */
/* The result is valid until the next part is added. */
PRINTF_LIKE(5, 6)
Part *method_add_part(Page *page, const MethodTarget *target, const char *key, const Input *input,
                      const char *format, ...);

/* traces.c: code, cost, callers, callees and benchmarks. */
bool method_add_trace_parts(Page *page, const MethodTarget *target, Error *error);

/* subjects.c: explanations, profiles and CSE searches. */
bool method_compute_subjects(Page *page, MethodState *state, Error *error);
void method_add_changes(Page *page, const MethodTarget *target);
void method_add_profiles(Page *page, const MethodTarget *target);
void method_add_searches(Page *page, const MethodTarget *target);
