/* A measure's cost by source line. */
#pragma once

#include "model/cost/profile.h"
#include "model/source/place.h"

typedef struct {
    double self, total;
    /* Of the total: samples that ran on to a GC poll below this line, perhaps from another line.
     * They are never self. */
    double unplaced;
} SourceCost;

/* A method as its author sees it: with its lambdas, local functions and state machines. */
typedef struct {
    const char *name; /* with parameters, if the trace has one overload */
    NameParts parts;
    uint32_t overloads;
    SourceCost cost;
} SourceMethod;

typedef struct {
    uint32_t source_method;
    MethodId method;   /* one whose code is at the line */
    SourcePlace place; /* cost without a line has one of these for each reason */
    SourceCost cost;
} LineCost;

typedef struct {
    ARRAY(SourceMethod) methods; /* those that match, even without cost */
    ARRAY(LineCost) lines;
    SourceCost cost; /* of them all */
    Arena arena;
} LineCosts;

typedef struct {
    bool of_waits;
    bool mine; /* only the user's methods count, and what they call in libraries is their self */
} LineRules;

/* Of the methods that match. The profile must be made `by_address`. */
LineCosts line_costs_of(const CostProfile *profile, LineRules rules, const char *pattern);
void line_costs_free(LineCosts *costs);

typedef struct {
    const char *path; /* NULL when no line is known; else valid as long as the trace */
    uint32_t line;
    double share; /* of the method's cost */
} HotLine;

typedef enum { HOT_BY_TOTAL, HOT_BY_SELF, HOT_BY_WAITS } HotBy;

/* The line at which the method, with the other instances of its source method, has most of the
 * measure's cost. None if more of that cost has no line. The scope may be NULL. It reads the
 * samples once, unless the method has no lines. */
HotLine line_cost_hottest(const Trace *trace, const Measure *measure, const Scope *scope,
                          MethodId method, HotBy by);
/* "Audit.cs:17", or NULL. */
const char *hot_line_text(HotLine line, Arena *arena);
