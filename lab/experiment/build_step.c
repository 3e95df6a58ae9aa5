#include "lab/experiment/build_step.h"

#include "lab/files/files.h"
#include "lab/harness/tracing.h"
#include "lab/process/child.h"

enum { LONGEST_LOG = 64 * 1024 * 1024 };

typedef struct {
    Lab *lab;
    Text log;
} ToolWatch;

static void see_output(void *context, Slice bytes)
{
    ToolWatch *watch = context;
    text_add_slice(&watch->log, slice_until(bytes, watch->log.len < LONGEST_LOG ? bytes.len : 0));
}

static bool is_to_end(void *context)
{
    return !lab_goes_on(((ToolWatch *)context)->lab);
}

Strings build_step_fill_in(Lab *lab, Strings words, const char *placeholder, const char *value)
{
    const char **items = arena_alloc(&lab->arena, (words.count + 1) * sizeof *items);
    for (size_t i = 0; i < words.count; i++)
        items[i] = file_fill_in(words.items[i], placeholder, value, &lab->arena);
    return (Strings){items, words.count};
}

const char *build_step_run(Lab *lab, Strings words, Strings environment, const char *folder,
                           const char **log)
{
    StringList variables = {0};
    ToolWatch watch = {.lab = lab};
    environment = build_step_fill_in(lab, environment, "{plan}", lab->plan_folder);
    tracing_switch_off(&variables);
    for (size_t i = 0; i < environment.count; i++)
        ARRAY_PUSH(variables, environment.items[i]);
    ChildRequest request = {build_step_fill_in(lab, words, "{plan}", lab->plan_folder),
                            {variables.items, variables.count},
                            folder,
                            lab->plan.build_timeout,
                            .watcher = {see_output, is_to_end, &watch}};
    ChildResult result = child_run(&request, &lab->arena);
    *log = arena_strdup(&lab->arena, text_str(&watch.log));
    text_free(&watch.log);
    ARRAY_FREE(variables);
    return result.problem;
}
