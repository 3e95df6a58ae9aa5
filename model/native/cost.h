/* What a trace's samples cost by native function, and how each sample was or was not named. Weights
 * are by stack id, as a Tally has them. */
#pragma once

#include "model/native/frames.h"

typedef struct {
    NameId module;
    uint32_t image; /* NO_ID when the frames have no address */
    Naming naming;
    bool is_stripped; /* only the library is known */
    double self, total;
} AccountRow;

typedef struct {
    double total, by_naming[NAMING_COUNT];
    double inferred; /* of the resolved and the ambiguous: by a symbol with no size */
    ARRAY(AccountRow) rows;
} SampleAccount;

/* The caller frees the rows. Their `self` adds up to the total. */
SampleAccount native_account_for_samples(const Trace *trace, const double *weights);
/* Why, and what to do about it. NULL for what is resolved beyond doubt. */
const char *native_explain_naming(const Trace *trace, uint32_t image, Naming naming);

typedef struct {
    const char *name;
    NameId module;
    uint32_t image, function; /* NO_ID when only the name is known */
    double self, total;
    uint32_t version_number; /* from 1, for code that the trace knows the bounds of; else 0 */
} FunctionCost;

typedef ARRAY(FunctionCost) FunctionCosts;

typedef struct {
    FunctionCosts functions;
    uint32_t *function_by_version; /* NO_ID for code that has no row */
    double *self_by_version;
    double *calls_by_version; /* samples within what that frame called */
} NativeCost;

/* Each version of a managed method is a function too, if it has samples and the trace has its
 * bytes. With `all_managed`, either is enough. */
NativeCost native_cost_of(const Trace *trace, const double *weights, bool all_managed);
void native_cost_free(NativeCost *cost);
/* One for each inlined function, by name. `self` counts the samples in it or in what was inlined
 * into it, and its place is the function that holds its heaviest stack. The caller frees the list.
 */
FunctionCosts native_inlined_costs(const Trace *trace, const double *weights);
