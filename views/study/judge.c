/* Builds the page of each gate, and keeps what it says. */
#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "views/cost/estimate.h"
#include "views/study/state.h"

/* The folder that a bundle was unpacked to means nothing to the reader, and is not in its record.
 */
static const char *keep(Page *page, const char *text)
{
    const Study *study = page->workspace->study;
    char *kept = arena_strdup(&page->arena, text);
    size_t len = strlen(study->folder);
    for (char *at = kept; study->seal && (at = strstr(at, study->folder));)
        memmove(at, at + len, strlen(at + len) + 1);
    return kept;
}

static StudyEntry *entry_at(const Page *page, RowId row)
{
    return &((StudyState *)page->state)->entries.items[row];
}

/* It starts with its parent's gate and cell. */
static RowId add_entry(Page *page, RowId parent, StudyEntryKind kind, const char *name)
{
    StudyState *state = page->state;
    StudyEntry entry = {kind, parent, .label = "", .name = name, .verdict.reason = ""};
    entry.value = entry.low = entry.high = NAN;
    if (parent != ROOT_ROW) {
        entry.gate = entry_at(page, parent)->gate;
        entry.cell = entry_at(page, parent)->cell;
        entry.label = entry_at(page, parent)->label;
    }
    ARRAY_PUSH(state->entries, entry);
    return state->entries.count - 1;
}

static void settle(Page *page, RowId row, Verdict verdict)
{
    StudyEntry *entry = entry_at(page, row);
    verdict.reason = keep(page, verdict.reason);
    entry->verdict = verdict;
    ARRAY_PUSH(((StudyState *)page->state)->outcomes,
               (StudyOutcome){entry->gate->name, entry->label, verdict});
}

static void give_verdict(Page *page, const StudyGate *gate, Verdict verdict)
{
    verdict.reason = arena_printf(&page->arena, "[%s] %s", gate->name, verdict.reason);
    ARRAY_PUSH(page->verdicts, verdict);
}

static void keep_warnings(Page *page, const Page *source)
{
    for (size_t i = 0; i < source->warnings.count; i++)
        page_warn_once(page, source->warnings.items[i].id,
                       keep(page, source->warnings.items[i].text));
}

/* A threshold in a gate states a claim, even where its command would only list figures. */
static void require_verdict(Page *source, const StudyGate *gate)
{
    for (size_t i = 0; !source->verdicts.count && i < source->query.settings.count; i++) {
        const Option *option = source->query.settings.items[i].option;
        if (option->gate || option->kind == VALUE_PERCENT)
            ARRAY_PUSH(source->verdicts, study_gate_unjudged(gate, option->name, &source->arena));
    }
}

static bool judge_view_gate(Page *page, RowId row, Arena *arena, Error *error)
{
    const StudyGate *gate = entry_at(page, row)->gate;
    Page *source = gate_page(page->workspace, gate, NULL, arena, error);
    if (!source)
        return false;
    for (size_t i = 0; i < source->inputs.count; i++)
        ARRAY_PUSH(((StudyState *)page->state)->read, source->inputs.items[i].input->path);
    require_verdict(source, gate);
    entry_at(page, row)->verdict.status = verdicts_status(&source->verdicts);
    for (size_t i = 0; i < source->verdicts.count; i++) {
        Verdict verdict = source->verdicts.items[i];
        verdict.id = keep(page, verdict.id);
        verdict.reason = keep(page, verdict.reason);
        settle(page, add_entry(page, row, ENTRY_VERDICT, page_verdict_short_id(&verdict)), verdict);
        give_verdict(page, gate, verdict);
        page_describe_verdict(&verdict, &entry_at(page, row)->detail);
    }
    lines_copy(&entry_at(page, row)->detail, &source->headline, source->headline.lines.count);
    if (!source->verdicts.count)
        page_warn(page, "study.no-verdict",
                  "%s sets no gate option, so it checks nothing; `clrlens %s --help` lists them",
                  gate->name, gate->command);
    keep_warnings(page, source);
    page_free(source);
    return true;
}

static void keep_figures(StudyEntry *entry, const Check *check)
{
    entry->value = check->value;
    entry->low = check->low;
    entry->high = check->high;
}

static void list_checks(Page *page, RowId row, const Checklist *checklist)
{
    settle(page, row, attribution_gate(checklist));
    keep_figures(entry_at(page, row), &checklist->checks[CHECK_SHARE]);
    for (CheckKind kind = 0; kind < CHECK_COUNT; kind++) {
        const Check *check = &checklist->checks[kind];
        RowId line = add_entry(page, row, ENTRY_CHECK, check_name(kind));
        settle(page, line, check_verdict(check, kind, &page->arena));
        StudyEntry *entry = entry_at(page, line);
        entry->check = kind;
        keep_figures(entry, check);
        for (size_t i = 0; i < check->notes.count; i++)
            lines_add(&entry->detail, TONE_PLAIN, "%s", keep(page, check->notes.items[i]));
    }
}

static bool judge_cell(Page *page, RowId row, const StudyCell *cell, Arena *arena, Error *error)
{
    entry_at(page, row)->cell = cell;
    Page *source = gate_page(page->workspace, entry_at(page, row)->gate, cell, arena, error);
    if (!source)
        return false;
    const EstimateState *found = source->state;
    Evidence evidence = {page->workspace, cell,         &found->estimate,
                         found->pattern,  found->named, found->share,
                         found->rules,    &page->arena, &source->verdicts};
    Checklist checklist = {0};
    bool ok = attribution_decide(&evidence, &checklist, error);
    ((StudyState *)page->state)->reads_all = true;
    if (ok)
        list_checks(page, row, &checklist);
    keep_warnings(page, source);
    checklist_free(&checklist);
    page_free(source);
    return ok;
}

static bool judge_matrix(Page *page, RowId row, Arena *arena, Error *error)
{
    const StudyGate *gate = entry_at(page, row)->gate;
    size_t counts[STATUS_FAIL + 1] = {0};
    for (size_t i = 0; i < gate->cell_count; i++) {
        const char *label = study_cell_label(&gate->cells[i], &page->arena);
        RowId cell = add_entry(page, row, ENTRY_CELL, label);
        entry_at(page, cell)->label = label;
        if (!judge_cell(page, cell, &gate->cells[i], arena, error))
            return error_at(error, label);
        counts[entry_at(page, cell)->verdict.status]++;
    }
    settle(page, row, attribution_gate_matrix(gate, counts, &page->arena));
    study_add_matrix(page->state, row, &entry_at(page, row)->detail);
    return true;
}

static bool judge_gate(Page *page, const StudyGate *gate, Arena *arena, Error *error)
{
    RowId row = add_entry(page, ROOT_ROW, ENTRY_GATE, gate->name);
    entry_at(page, row)->gate = gate;
    if (!gate->cells)
        return judge_view_gate(page, row, arena, error);
    if (gate->cells->factors.count ? !judge_matrix(page, row, arena, error)
                                   : !judge_cell(page, row, gate->cells, arena, error))
        return false;
    give_verdict(page, gate, entry_at(page, row)->verdict);
    return true;
}

bool study_judge(Page *page, Error *error)
{
    const Study *study = page->workspace->study;
    for (size_t i = 0; i < study->gates.count; i++) {
        Arena arena = {0};
        bool ok = judge_gate(page, &study->gates.items[i], &arena, error);
        arena_free(&arena);
        if (!ok) {
            error_at(error, study->gates.items[i].name);
            return error_at(error, study->seal
                                       ? study->seal->path
                                       : study_resolve(study, study->file_name, &page->arena));
        }
    }
    return true;
}
