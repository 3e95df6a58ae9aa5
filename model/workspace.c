#include "model/workspace.h"

#include "model/study/study.h"

Workspace *workspace_new(void)
{
    Workspace *workspace = xcalloc(1, sizeof *workspace);
    workspace->names = names_new_shared();
    return workspace;
}

static void free_content(Input *input)
{
    trace_free(input->trace);
    bench_report_free(input->bench);
    profile_free(input->profile);
    harness_results_free(input->harness);
    cse_results_free(input->cse);
    if (input->symbols)
        native_code_free(input->symbols);
    free(input->symbols);
    ARRAY_FREE(input->notes);
}

void input_free(Input *input)
{
    if (!input->lender)
        free_content(input);
    arena_free(&input->arena);
    free(input);
}

unsigned input_kind(const Input *input)
{
    return (input->trace ? 1U : 0) | (input->bench ? 2U : 0) | (input->profile ? 4U : 0) |
           (input->harness ? 8U : 0) | (input->cse ? 16U : 0) | (input->symbols ? 256U : 0);
}

void workspace_free(Workspace *workspace)
{
    if (!workspace)
        return;
    for (size_t i = 0; i < workspace->inputs.count; i++)
        input_free(workspace->inputs.items[i]);
    if (workspace->assemblies)
        workspace->assemblies->free(workspace->assemblies);
    study_free(workspace->study);
    git_facts_free(&workspace->git);
    ARRAY_FREE(workspace->inputs);
    ARRAY_FREE(workspace->arguments);
    ARRAY_FREE(workspace->symbol_places);
    ARRAY_FREE(workspace->notes);
    arena_free(&workspace->arena);
    names_free(workspace->names);
    free(workspace);
}

void notes_add(Notes *notes, Arena *arena, const char *id, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ARRAY_PUSH(*notes, (Note){id, arena_vprintf(arena, format, args)});
    va_end(args);
}

bool quality_has_gaps(const Quality *quality)
{
    return quality->truncated || quality->lost_events || quality->lost_at_start ||
           quality->damaged_events;
}
