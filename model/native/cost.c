#include "model/native/cost.h"

#include <string.h>

#include "model/native/chain.h"

/* Adds each stack's weight to every key on it, once. `inner_frames` are left out. */
static double *totals_by_key(const Trace *trace, const double *weights, const uint32_t *keys,
                             size_t key_count, int inner_frames)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    double *totals = xcalloc(key_count, sizeof *totals);
    StackId *seen = xcalloc(key_count, sizeof *seen);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        StackId at = weights[stack] == 0 ? EMPTY_STACK : inner_frames ? nodes[stack].caller : stack;
        for (; at != EMPTY_STACK; at = nodes[at].caller) {
            uint32_t key = keys ? keys[nodes[at].version] : nodes[at].version;
            if (key != NO_ID && seen[key] != stack) {
                seen[key] = stack;
                totals[key] += weights[stack];
            }
        }
    }
    free(seen);
    return totals;
}

static double *self_by_version(const Trace *trace, const double *weights)
{
    double *self = xcalloc(trace->versions.count, sizeof *self);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        self[trace->stacks.nodes.items[stack].version] += weights[stack];
    return self;
}

/* Processes that map one file share its module, and so its rows. */
static uint32_t find_or_add(Map *rows, const Trace *trace, VersionId version, uint32_t detail,
                            size_t count)
{
    const NativeSite *site = native_site_of(trace, version);
    const uint64_t identity[] = {site ? (uintptr_t)native_module(&trace->native, site->image) : 0,
                                 trace_method_of(trace, version)->module, detail};
    uint32_t *row = map_slot(rows, map_hash_bytes(identity, sizeof identity, 0));
    return *row = *row == NO_ID ? (uint32_t)count : *row;
}

static bool has_inferred_size(const Trace *trace, const NativeSite *site)
{
    NativeModule *module = site ? native_module(&trace->native, site->image) : NULL;
    return site && site->naming <= NAMING_AMBIGUOUS &&
           (site->function == NO_ID || module->function(module, site->function)->size_inferred);
}

SampleAccount native_account_for_samples(const Trace *trace, const double *weights)
{
    SampleAccount account = {0};
    Map rows = {0};
    uint32_t *keys = xmalloc(trace->versions.count, sizeof *keys);
    double *self = self_by_version(trace, weights);
    ARRAY_RESERVE(account.rows, 1);
    for (VersionId id = 0; id < trace->versions.count; id++) {
        const NativeSite *site = native_site_of(trace, id);
        bool is_stripped = trace_method_of(trace, id)->is_stripped;
        Naming naming = is_stripped ? NAMING_NOT_NAMED : native_frame_naming(trace, id);
        keys[id] = find_or_add(&rows, trace, id, naming, account.rows.count);
        if (keys[id] == account.rows.count)
            ARRAY_PUSH(account.rows,
                       (AccountRow){trace_method_of(trace, id)->module, site ? site->image : NO_ID,
                                    .naming = naming, .is_stripped = is_stripped});
        account.rows.items[keys[id]].self += self[id];
        account.by_naming[naming] += self[id];
        account.total += self[id];
        account.inferred += self[id] != 0 && has_inferred_size(trace, site) ? self[id] : 0;
    }
    double *totals = totals_by_key(trace, weights, keys, account.rows.count, 0);
    size_t kept = 0;
    for (size_t i = 0; i < account.rows.count; i++) {
        AccountRow row = account.rows.items[i];
        row.total = totals[i];
        if (row.self != 0 || (row.total != 0 && row.naming != NAMING_NO_STACK))
            account.rows.items[kept++] = row;
    }
    account.rows.count = kept;
    free(totals);
    free(self);
    free(keys);
    map_free(&rows);
    return account;
}

const char *native_explain_naming(const Trace *trace, uint32_t image, Naming naming)
{
    switch (naming) {
    case NAMING_AMBIGUOUS:
        return "the linker folded functions with equal code into one, and a sample there may be "
               "any of them; link with /OPT:NOICF to tell them apart";
    case NAMING_NO_FUNCTION:
        return "the symbols match, but the address is in padding or in code that they leave out";
    case NAMING_NO_IMAGE:
        return "no image or method was loaded there; for jitted code, record the runtime's method "
               "events and rundown";
    case NAMING_NOT_NAMED:
        return "the profiler gave no name, and no module to look it up in; record or export again "
               "with symbols";
    case NAMING_NO_STACK:
        return "these samples were recorded without a frame";
    default:
        return image == NO_ID ? NULL : native_module(&trace->native, image)->problem;
    }
}

NativeCost native_cost_of(const Trace *trace, const double *weights, bool all_managed)
{
    size_t count = trace->versions.count;
    NativeCost cost = {.function_by_version = xmalloc(count, sizeof(uint32_t)),
                       .self_by_version = self_by_version(trace, weights),
                       .calls_by_version = totals_by_key(trace, weights, NULL, count, 1)};
    Map rows = {0};
    ARRAY_RESERVE(cost.functions, 1);
    for (VersionId id = 0; id < count; id++) {
        const Method *method = trace_method_of(trace, id);
        bool is_native = method->kind == METHOD_NATIVE || method->is_native_aot;
        bool has_bounds = trace->versions.items[id].size && !native_site_of(trace, id);
        bool is_sampled = cost.self_by_version[id] != 0 || cost.calls_by_version[id] != 0;
        bool is_kept = code_details_code(&trace->details, id).bytes.len;
        cost.function_by_version[id] = NO_ID;
        if (is_native ? !is_sampled
            : all_managed
                ? !has_bounds || method->kind != METHOD_MANAGED || !(is_sampled || is_kept)
                : !is_sampled || !is_kept)
            continue;
        NativeSite site = {.image = NO_ID, .function = NO_ID};
        bool in_image = native_site_at(trace, id, 0, &site) && site.function != NO_ID;
        uint32_t row = cost.function_by_version[id] =
            is_native ? find_or_add(&rows, trace, id,
                                    in_image && !has_bounds ? site.function : method->name,
                                    cost.functions.count)
                      : (uint32_t)cost.functions.count;
        if (row == cost.functions.count)
            ARRAY_PUSH(cost.functions,
                       (FunctionCost){trace_text(trace, method->name), method->module,
                                      .image = in_image ? site.image : NO_ID,
                                      .function = site.function,
                                      .version_number = has_bounds ? id + 1 : 0});
        cost.functions.items[row].self += cost.self_by_version[id];
    }
    double *totals =
        totals_by_key(trace, weights, cost.function_by_version, cost.functions.count, 0);
    for (size_t i = 0; i < cost.functions.count; i++)
        cost.functions.items[i].total = totals[i];
    free(totals);
    map_free(&rows);
    return cost;
}

void native_cost_free(NativeCost *cost)
{
    ARRAY_FREE(cost->functions);
    free(cost->function_by_version);
    free(cost->self_by_version);
    free(cost->calls_by_version);
    *cost = (NativeCost){0};
}

typedef struct {
    const Trace *trace;
    FunctionCosts costs;
    Map row_by_name;
    IdList rows, first_row; /* the rows of each version's inlined functions, end to end */
} InlinedIndex;

static void index_inlined(InlinedIndex *index)
{
    const Trace *trace = index->trace;
    SourceFrames frames = {0};
    for (VersionId id = 0; id < trace->versions.count; id++) {
        ARRAY_PUSH(index->first_row, (uint32_t)index->rows.count);
        native_frame_locate(trace, id, &frames);
        for (size_t i = 1; i < frames.count; i++) {
            const char *name = frames.items[i].function;
            NameId module = trace_method_of(trace, id)->module;
            uint32_t *row =
                map_slot(&index->row_by_name, map_hash_bytes(name, strlen(name), module));
            if (*row == NO_ID) {
                *row = (uint32_t)index->costs.count;
                ARRAY_PUSH(index->costs, (FunctionCost){name, module, NO_ID, .function = NO_ID});
            }
            ARRAY_PUSH(index->rows, *row);
        }
    }
    ARRAY_PUSH(index->first_row, (uint32_t)index->rows.count);
    ARRAY_FREE(frames);
}

FunctionCosts native_inlined_costs(const Trace *trace, const double *weights)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    InlinedIndex index = {.trace = trace};
    ARRAY_RESERVE(index.costs, 1);
    ARRAY_RESERVE(index.rows, 1);
    index_inlined(&index);
    StackId *seen = xcalloc(index.costs.count, sizeof *seen);
    double *heaviest = xcalloc(index.costs.count, sizeof *heaviest);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        for (StackId at = stack; weights[stack] != 0 && at != EMPTY_STACK; at = nodes[at].caller) {
            const uint32_t *span = &index.first_row.items[nodes[at].version];
            for (uint32_t i = span[0]; i < span[1]; i++) {
                uint32_t row = index.rows.items[i];
                FunctionCost *cost = &index.costs.items[row];
                if (seen[row] == stack)
                    continue;
                seen[row] = stack;
                cost->total += weights[stack];
                cost->self += at == stack ? weights[stack] : 0;
                if (weights[stack] > heaviest[row]) {
                    heaviest[row] = weights[stack];
                    cost->image = native_site_of(trace, nodes[at].version)->image;
                    cost->function = native_site_of(trace, nodes[at].version)->function;
                }
            }
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < index.costs.count; i++)
        if (index.costs.items[i].image != NO_ID)
            index.costs.items[kept++] = index.costs.items[i];
    index.costs.count = kept;
    free(seen);
    free(heaviest);
    map_free(&index.row_by_name);
    ARRAY_FREE(index.rows);
    ARRAY_FREE(index.first_row);
    return index.costs;
}
