#include "loaders/wpa/rows.h"

#include "model/core/number.h"

/* A process, a thread, a module or a frame. A parent always has a lower index. */
typedef struct {
    uint32_t parent;
    const WpaRow *row; /* the first that led here */
    RowLevel level;
    StackId stack;
    double stated, below; /* by its own rows, and by the rows under it */
    size_t own_rows, children;
    uint64_t stated_at;
} Node;

typedef struct {
    const WpaRows *rows;
    Export *export;
    ARRAY(Node) nodes;
    Map groups;
    IdList by_bars; /* the last frame at each depth of the tree, or NO_ID */
    uint32_t tree_group;
    double open_ended; /* in frames with no row below them */
    bool one_sample_each;
} Totals;

static double weight_of(const Totals *totals, const WpaRow *row)
{
    return row->weight.by_mark[totals->rows->mark];
}

static uint32_t add_node(Totals *totals, uint32_t parent, const WpaRow *row, RowLevel level)
{
    ARRAY_PUSH(totals->nodes, (Node){.parent = parent, .row = row, .level = level});
    totals->nodes.items[parent].children++;
    return (uint32_t)(totals->nodes.count - 1);
}

static uint32_t group_of(Totals *totals, const WpaRow *row)
{
    const uint32_t keys[] = {[LEVEL_PROCESS] = row->process,
                             [LEVEL_THREAD] = (uint32_t)row->tid,
                             [LEVEL_MODULE] = row->module};
    uint32_t node = 0;
    for (RowLevel level = LEVEL_PROCESS; level <= MIN(row->level, LEVEL_MODULE); level++) {
        uint32_t *child = map_slot(&totals->groups, map_pair(node, keys[level]));
        if (*child == NO_ID)
            *child = add_node(totals, node, row, level);
        node = *child;
    }
    return node;
}

static void add_sample(Totals *totals, const WpaRow *row, StackId stack, double weight)
{
    Export *export = totals->export;
    if (row->process == NO_ID) {
        export->idle += weight;
        return;
    }
    Sample sample = {.thread = trace_thread(export->trace, row->process, row->tid), .stack = stack};
    if (export->trace->has_times)
        export_time_from_units(row->seconds.by_mark[totals->rows->mark], 1e9, &sample.time);
    export_add_sample(export, sample, weight);
}

static void add_self(Totals *totals, uint32_t node, const WpaRow *row, StackId stack)
{
    add_sample(totals, row, stack, weight_of(totals, row));
    totals->nodes.items[node].below += weight_of(totals, row);
    totals->nodes.items[node].children++;
}

static void state(Totals *totals, uint32_t node, const WpaRow *row)
{
    totals->nodes.items[node].stated += weight_of(totals, row);
    totals->nodes.items[node].stated_at = row->line;
    totals->nodes.items[node].own_rows++;
}

static StackId push(Totals *totals, const WpaRow *row, StackId callers, VersionId frame)
{
    return row->process == NO_ID ? EMPTY_STACK
                                 : stacks_push(&totals->export->trace->stacks, callers, frame);
}

/* "|- " starts a child of the last row one bar further out; without it, a row is the only child of
 * the row above. A paste can start anywhere, so that row may be missing. */
static void add_tree_row(Totals *totals, uint32_t group, const WpaRow *row)
{
    IdList *by_bars = &totals->by_bars;
    if (group != totals->tree_group || row->cell == CELL_ROOT)
        by_bars->count = 0;
    totals->tree_group = group;
    size_t above = row->bars - row->branches;
    uint32_t parent = above < by_bars->count ? by_bars->items[above] : NO_ID;
    StackId callers = parent == NO_ID ? EMPTY_STACK : totals->nodes.items[parent].stack;
    if (parent == NO_ID && row->cell != CELL_ROOT && row->process != NO_ID)
        callers = push(totals, row, EMPTY_STACK,
                       trace_marker_frame(totals->export->trace, row->process, MARKER_CUT_STACK));
    if (row->cell == CELL_ITSELF) {
        add_self(totals, parent == NO_ID ? group : parent, row,
                 parent == NO_ID ? push(totals, row, callers, row->frame) : callers);
        by_bars->count = MIN(by_bars->count, row->bars);
        return;
    }
    uint32_t node = add_node(totals, parent == NO_ID ? group : parent, row, LEVEL_CODE);
    if (row->cell == CELL_FRAME)
        totals->nodes.items[node].stack = push(totals, row, callers, row->frame);
    state(totals, node, row);
    while (by_bars->count < row->bars)
        ARRAY_PUSH(*by_bars, NO_ID);
    by_bars->count = row->bars;
    ARRAY_PUSH(*by_bars, node);
}

static void add_row(Totals *totals, const WpaRow *row)
{
    uint32_t group = group_of(totals, row);
    if (row->level != LEVEL_CODE && totals->one_sample_each)
        add_self(totals, group, row, EMPTY_STACK);
    else if (row->level != LEVEL_CODE)
        state(totals, group, row);
    else if (row->cell == CELL_PATH)
        add_self(totals, group, row, row->stack);
    else if (totals->rows->is_tree)
        add_tree_row(totals, group, row);
    else
        add_self(totals, group, row, push(totals, row, EMPTY_STACK, row->frame));
}

/* Gives out what a row has beyond the rows below it. */
static void add_remainder(Totals *totals, const Node *node, double weight, bool is_total)
{
    Export *export = totals->export;
    WpaRow row = *node->row;
    row.tid = node->level >= LEVEL_THREAD ? row.tid : 0;
    if (node->level == LEVEL_NONE)
        row.process = export_process(export, 0, slice_of(""));
    StackId stack = node->stack;
    /* WPA lists samples with no stack in their group's total and nowhere else. */
    bool stackless =
        node->level != LEVEL_CODE && (!is_total || (totals->rows->has_stacks && node->children));
    if (node->level == LEVEL_CODE && !node->children && stack != EMPTY_STACK) {
        totals->open_ended += weight;
    } else if (!stackless && row.process != NO_ID) {
        NameId module = node->level == LEVEL_MODULE ? row.module : 0;
        stack = push(totals, &row, stack, export_left_out_frame(export, row.process, module));
        export->left_out += weight;
    }
    add_sample(totals, &row, stack, weight);
}

static bool settle(Totals *totals, Node *node, Error *error)
{
    double remainder = node->stated - node->below;
    double slack = totals->rows->rounding * (double)(node->children + 1) + 1e-12 * node->stated;
    /* In a flat export a row with no stack is a total only if it can be one. */
    bool is_total = node->level == LEVEL_CODE || totals->rows->is_grouped ||
                    (node->own_rows == 1 && node->children && remainder >= -slack);
    if (node->own_rows && is_total && remainder < -slack)
        return line_error(error, node->stated_at,
                          "this row has %s, but the rows below it add up to %s; copy the table "
                          "again as one block, in WPA's order",
                          show_exact(node->stated).text, show_exact(node->below).text);
    if (node->own_rows && is_total && !totals->rows->is_grouped && node->level != LEVEL_CODE &&
        remainder > slack)
        EXPORT_NOTE(totals->export, "wpa.total-row",
                    "line %llu has no stack and outweighs the other rows of its group, so it was "
                    "read as their total; export without grouping to be sure",
                    (unsigned long long)node->stated_at);
    remainder = is_total ? remainder : node->stated;
    if (node->own_rows && remainder > (node->children && is_total ? slack : 0)) {
        add_remainder(totals, node, remainder, is_total);
        node->below += remainder;
    }
    return true;
}

bool wpa_rows_add_samples(const WpaRows *rows, Export *export, Error *error)
{
    Trace *trace = export->trace;
    Totals totals = {.rows = rows, .export = export};
    bool counted = trace->ranked->unit == UNIT_SAMPLE;
    totals.one_sample_each = counted && !rows->is_tree && !rows->is_grouped;
    for (size_t i = 0; i < rows->rows.count; i++)
        totals.one_sample_each &= weight_of(&totals, &rows->rows.items[i]) == 1;
    trace->ranked->aggregated = !totals.one_sample_each;
    /* A row of many samples has the time of just one of them. */
    trace->has_times = rows->has_times && totals.one_sample_each;

    ARRAY_PUSH(totals.nodes, (Node){.row = rows->rows.items});
    for (size_t i = 0; i < rows->rows.count; i++)
        if (rows->rows.items[i].level != LEVEL_NONE || !rows->is_grouped)
            add_row(&totals, &rows->rows.items[i]);
    bool ok = true;
    for (size_t i = totals.nodes.count; ok && i-- > 0;) {
        Node *node = &totals.nodes.items[i];
        ok = settle(&totals, node, error);
        totals.nodes.items[node->parent].below += i ? node->below : 0;
    }
    if (trace->has_times)
        export_settle_times(export, false);
    if (totals.open_ended > 0) {
        trace->ranked->doubt = "in a copied tree, a collapsed row looks like self time; export the "
                               "stacks with wpaexporter, or open the .etl file";
        EXPORT_NOTE(export, "wpa.maybe-collapsed",
                    "%s of the total is in rows with nothing below them, which count as self but "
                    "may hide callees; expand the whole tree before copying it",
                    show_share(totals.open_ended / measure_total(trace->ranked)).text);
    }
    ARRAY_FREE(totals.nodes);
    ARRAY_FREE(totals.by_bars);
    map_free(&totals.groups);
    return ok;
}
