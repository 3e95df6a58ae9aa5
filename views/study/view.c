#include "views/study/view.h"

#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "views/study/state.h"

const Option OPTION_DIGEST = {"digest", VALUE_TEXT, "HEX",
                              .help = "refuse a bundle whose digest is not this one"};

const StudyOutcomes *study_outcomes(const Page *page)
{
    return &((const StudyState *)page->state)->outcomes;
}

Strings study_paths_read(const Page *page)
{
    const StudyState *state = page->state;
    return (Strings){state->read.items, state->reads_all ? 0 : state->read.count};
}

bool study_outcomes_agree(const Page *page, const Page *other)
{
    const StudyOutcomes *ours = study_outcomes(page);
    const StudyOutcomes *theirs = study_outcomes(other);
    bool agree = ours->count == theirs->count;
    for (size_t i = 0; agree && i < ours->count; i++)
        agree = ours->items[i].verdict.status == theirs->items[i].verdict.status &&
                strcmp(ours->items[i].verdict.reason, theirs->items[i].verdict.reason) == 0;
    return agree;
}

static void free_state(void *pointer)
{
    StudyState *state = pointer;
    for (size_t i = 0; i < state->entries.count; i++)
        lines_free(&state->entries.items[i].detail);
    ARRAY_FREE(state->entries);
    ARRAY_FREE(state->outcomes);
    ARRAY_FREE(state->read);
}

static bool is_offered(const Workspace *workspace)
{
    return workspace->study != NULL;
}

static bool check_digest(const Study *study, const char *cited, Error *error)
{
    if (cited && !study->seal)
        return error_set(error, "%s: is a study, and --digest is for a bundle", study->file_name);
    return !cited || strcasecmp(cited, study->seal->digest) == 0 ||
           error_set(error, "%.600s: its digest is %s, not %.80s; get the bundle that was cited",
                     study->seal->path, study->seal->digest, cited);
}

static void summarise(Page *page, const Study *study)
{
    const StudyState *state = page->state;
    size_t counts[STATUS_FAIL + 1] = {0};
    for (size_t row = 0; row < state->entries.count; row++) {
        const StudyEntry *entry = &state->entries.items[row];
        if (entry->kind != ENTRY_GATE)
            continue;
        counts[entry->verdict.status]++;
        if (entry->gate->cells && !entry->cell)
            study_add_matrix(state, row, &page->headline);
        page_add_finding(page, page_status_tone(entry->verdict.status), "%s: %s: %s", entry->name,
                         status_name(entry->verdict.status), entry->gate->hypothesis)
            ->select = entry->name;
    }
    if (study->seal)
        lines_add_fact(&page->headline, "Digest", "%s", study->seal->digest);
    page->subtitle = arena_printf(&page->arena, "Study \"%s\"  %s, %s", study->name,
                                  show_counted((double)study->gates.count, "claim").text,
                                  show_counted((double)page->inputs.count, "input").text);
    page_add_fact(page, "name", cell_text(study->name));
    page_add_fact(page, "gates", cell_count(study->gates.count));
    page_add_fact(page, "passed", cell_count(counts[STATUS_PASS]));
    page_add_fact(page, "failed", cell_count(counts[STATUS_FAIL]));
    page_add_fact(page, "inconclusive", cell_count(counts[STATUS_INCONCLUSIVE]));
    page_add_fact(page, "digest", cell_text(study->seal ? study->seal->digest : NULL));
    page_add_fact(page, "sealed_by", cell_text(study->seal ? study->seal->sealed_by : NULL));
    BundleReplay replay = {&page->arena, .warnings = &page->warnings};
    if (study->seal)
        ARRAY_PUSH(page->verdicts, study_gate_replay(study->seal, &state->outcomes, &replay));
    page_add_fact(page, "differences", study->seal ? cell_count(replay.differences) : UNKNOWN_CELL);
}

static bool build(Page *page, Error *error)
{
    const Workspace *workspace = page->workspace;
    const Study *study = workspace->study;
    if (!study) {
        page->lacks_input = true;
        page->empty = "No study is loaded. `man 5 clrlens-formats` shows how to write one.";
        return true;
    }
    page_new_state(page, sizeof(StudyState), free_state);
    if (!check_digest(study, query_text(&page->query, &OPTION_DIGEST), error) ||
        !study_judge(page, error))
        return false;
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->scope && !workspace->inputs.items[i]->lender)
            ARRAY_PUSH(page->inputs, (PageInput){workspace->inputs.items[i], false});
    summarise(page, study);
    study_list_entries(page);
    return true;
}

static const Option *const options[] = {&OPTION_DIGEST, &OPTION_FILTER, NULL};

const View study_view = {
    .command = "check",
    .title = "Study",
    .digit = '=',
    .arguments = "STUDY|BUNDLE",
    .purpose = "run a study's gates, or check that a bundle's results reproduce",
    .options = options,
    .feeds_overview = true,
    .is_offered = is_offered,
    .gathers_verdicts = true,
    .build = build,
};
