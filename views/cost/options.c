#include "views/cost/options.h"

const Option OPTION_COST_TREE = {"tree", VALUE_NONE, .help = "a top-down tree"};
const Option OPTION_COST_BOTTOM_UP = {"bottom-up", VALUE_NONE,
                                      .help = "a tree from the innermost frames to their callers"};
const Option OPTION_COST_FLAME = {"flame", VALUE_NONE,
                                  .help = "a flame graph; in batch, the top-down tree"};
const Option OPTION_COST_THREADS = {"threads", VALUE_NONE, .help = "one row for each thread"};
const Option OPTION_COST_PROCESSES = {"processes", VALUE_NONE, .help = "one row for each process"};
const Option OPTION_COST_CALLERS = {"callers", VALUE_TEXT, "PAT",
                                    "the callers of the matching methods", .drills = true};
const Option OPTION_COST_CALLEES = {"callees", VALUE_TEXT, "PAT", "what the matching methods call",
                                    .drills = true};
const Option OPTION_COST_LINES = {"lines", VALUE_TEXT, "PAT", "the matching methods by source line",
                                  .drills = true};
const Option OPTION_COST_FOLD = {"fold",          VALUE_TEXT,
                                 "PAT",           "count matching frames as part of their callers",
                                 .repeats = true, .drills = true};
const Option OPTION_COST_HIDE = {
    "hide",          VALUE_TEXT,    "PAT", "leave out the samples that have a matching frame",
    .repeats = true, .drills = true};
const Option OPTION_COST_GROUP = {"group", VALUE_CHOICE, "BY",
                                  "add up by module, namespace, type, tier or, for IL2CPP, managed "
                                  "method; label ranks allocated types, exceptions or locks",
                                  .choices = "module|namespace|type|tier|managed|label"};
const Option OPTION_COST_MINE = {
    "mine", VALUE_NONE,
    .help = "just my code: count library code as part of your method that called it"};
const Option OPTION_COST_INCLUSIVE = {
    "inclusive", VALUE_NONE, .help = "rank the list, and its changes, by total in place of self"};
const Option OPTION_COST_WAITS = {
    "waits", VALUE_NONE,
    .help = "show where threads were blocked or in native code, instead of running"};
const Option OPTION_COST_MEASURE = {"measure", VALUE_TEXT, "KEY",
                                    .help = "what to rank: cpu, thread_time, alloc, lock, wait, "
                                            "throw, jit, or a counter such as page-faults"};
const Option OPTION_CENTER = {
    "center",       VALUE_TEXT,
    "PAT",          "gate: this method's self share is above --min-share, over all traces",
    .drills = true, .gate = true};
const Option OPTION_REPLICATES = {
    "replicates", VALUE_NONE,
    .help = "each method's self share over all traces, with a confidence interval"};
const Option OPTION_MIN_SHARE = {"min-share", VALUE_PERCENT, "PCT",
                                 .help = "the self share that --center must exceed (3%)",
                                 .smaller_is_easier = true};
const Option OPTION_MAX_UNRESOLVED = {
    "max-unresolved", VALUE_PERCENT, "PCT",
    .help = "the share of unnamed samples up to which --center can pass (1%)"};

const Option *const cost_modes[] = {&OPTION_COST_TREE,
                                    &OPTION_COST_BOTTOM_UP,
                                    &OPTION_COST_FLAME,
                                    &OPTION_COST_THREADS,
                                    &OPTION_COST_PROCESSES,
                                    &OPTION_COST_CALLERS,
                                    &OPTION_COST_CALLEES,
                                    &OPTION_CENTER,
                                    &OPTION_REPLICATES,
                                    &OPTION_MIN_SHARE,
                                    &OPTION_MAX_UNRESOLVED,
                                    &OPTION_COST_LINES,
                                    NULL};

bool cost_asks_for_neighbours(const Query *query)
{
    return query_has(query, &OPTION_COST_CALLERS) || query_has(query, &OPTION_COST_CALLEES);
}

bool cost_asks_for_estimate(const Query *query)
{
    return query_has(query, &OPTION_CENTER) || query_has(query, &OPTION_REPLICATES) ||
           query_has(query, &OPTION_MIN_SHARE) || query_has(query, &OPTION_MAX_UNRESOLVED);
}

void cost_leave_modes(Query *query)
{
    options_toggle_mode(query, cost_modes, NULL);
}

void cost_jump(Jump *jump, CostMode mode, const char *method)
{
    static const Option *const options[] = {NULL, &OPTION_COST_TREE, &OPTION_COST_CALLERS,
                                            &OPTION_COST_CALLEES};
    jump_to(jump, COST_COMMAND, method);
    if (options[mode])
        query_set(&jump->query, options[mode], mode == COST_AS_TREE ? "" : method);
}

bool cost_toggle_lines(const Page *page, RowId row, Jump *jump, Text *message)
{
    if (query_has(&page->query, &OPTION_COST_LINES)) {
        cost_leave_modes(&jump->query);
        return true;
    }
    if (row == ROOT_ROW || !page->names_methods) {
        text_add(message, "Move to a method first.");
        return false;
    }
    Text name = {0};
    if (strcmp(page->query.command, COST_COMMAND) != 0)
        jump_to(jump, COST_COMMAND, NULL);
    cost_leave_modes(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    query_unset(&jump->query, &OPTION_COST_INCLUSIVE);
    query_set(&jump->query, &OPTION_COST_LINES, page_identity(page, row, &name));
    text_free(&name);
    return true;
}

void cost_jump_to_benchmark(Jump *jump, const char *label)
{
    cost_jump(jump, COST_AS_TREE, NULL);
    query_set(&jump->query, &OPTION_TRACED_CASE, label);
}
