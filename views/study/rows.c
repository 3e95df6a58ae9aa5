/* Gates, which unfold into their cells, checklists and verdicts. */
#include "views/study/state.h"

static const StudyEntry *entry_of(const Page *page, RowId row)
{
    return &((const StudyState *)page->state)->entries.items[row];
}

static bool is_decision(const StudyEntry *entry)
{
    return entry->gate->cells && entry->kind != ENTRY_CHECK;
}

static Cell get_status(const Page *page, RowId row, Text *scratch)
{
    static const char *const words[][STATUS_FAIL + 1] = {
        {"-", "PASS", "UNSURE", "FAIL"},
        {"skipped", "pass", "unsure", "fail"},
    };
    const StudyEntry *entry = entry_of(page, row);
    return (Cell){CELL_TEXT, page_status_tone(entry->verdict.status),
                  .text = status_name(entry->verdict.status),
                  .shown = words[entry->kind >= ENTRY_CHECK][entry->verdict.status]};
}

static Cell get_line(const Page *page, RowId row, Text *scratch)
{
    const StudyEntry *entry = entry_of(page, row);
    if (entry->kind == ENTRY_GATE)
        text_printf(scratch, "%s: %s", entry->name, entry->gate->hypothesis);
    else if (entry->kind == ENTRY_CELL)
        text_printf(scratch, "%s: %s", entry->name, entry->verdict.reason);
    else if (entry->kind == ENTRY_CHECK)
        text_printf(scratch, "%-15s  %s", check_title(entry->check), entry->verdict.reason);
    else
        text_printf(scratch, "%-11s %s", entry->name, entry->verdict.reason);
    return (Cell){CELL_TEXT, entry->kind == ENTRY_GATE ? TONE_STRONG : TONE_PLAIN,
                  .text = text_str(scratch)};
}

static const StudyGate *gate_of(const Page *page, RowId row)
{
    return entry_of(page, row)->gate;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    static const char *const kinds[] = {"gate", "cell", "check", "verdict"};
    return cell_text(kinds[entry_of(page, row)->kind]);
}

static Cell get_decision(const Page *page, RowId row, Text *scratch)
{
    const StudyEntry *entry = entry_of(page, row);
    return cell_text(is_decision(entry) ? attribution_decision_name(entry->verdict.status) : NULL);
}

static Cell get_hypothesis(const Page *page, RowId row, Text *scratch)
{
    const StudyEntry *entry = entry_of(page, row);
    return cell_text(entry->kind == ENTRY_GATE ? entry->gate->hypothesis : NULL);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (RowId row = 0; row < ((const StudyState *)page->state)->entries.count; row++) {
        const StudyEntry *entry = entry_of(page, row);
        if (entry->parent == parent && (parent != ROOT_ROW || page_keeps(page, entry->name) ||
                                        page_keeps(page, entry->gate->hypothesis)))
            ARRAY_PUSH(*out, row);
    }
}

static bool has_children(const Page *page, RowId row)
{
    return row + 1 < ((const StudyState *)page->state)->entries.count &&
           entry_of(page, row + 1)->parent == row;
}

/* The verdicts below the list say what a plain gate holds, and the matrix what a cell does, unless
 * it is blocked. */
static bool is_minor(const Page *page, RowId row)
{
    const StudyEntry *entry = entry_of(page, row);
    return !entry->gate->cells ||
           (entry->kind == ENTRY_CELL && entry->verdict.status != STATUS_INCONCLUSIVE);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const StudyEntry *entry = entry_of(page, row);
    return entry->kind == ENTRY_CHECK ? check_title(entry->check) : entry->name;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const StudyEntry *entry = entry_of(page, row);
    /* The verdict of an only gate is always in view. */
    bool is_only_question =
        entry->kind == ENTRY_GATE && entry->cell && page->workspace->study->gates.count == 1;
    if (is_only_question)
        lines_add(out, TONE_STRONG, "Is the function %s worth optimising?",
                  study_setting(entry->cell->settings, "center"));
    else
        lines_add(out, TONE_STRONG, "%s",
                  entry->kind == ENTRY_CHECK ? check_purpose(entry->check) : entry->name);
    if (entry->kind == ENTRY_GATE && !is_only_question)
        lines_add(out, TONE_PLAIN, "%s", entry->gate->hypothesis);
    if (is_only_question)
        lines_add(out, TONE_PLAIN,
                  "It is if it costs enough, and an injected delay slows the workload. The other "
                  "checks test the measurement itself. Select one to read what it tests.");
    else if (*entry->verdict.reason)
        lines_add(out, page_status_tone(entry->verdict.status), "%s", entry->verdict.reason);
    lines_copy(out, &entry->detail, entry->detail.lines.count);
}

/* To the pane that judged it, with the gate's own inputs and options. */
static bool open_pane(const Page *page, RowId row, Jump *jump)
{
    const StudyEntry *entry = entry_of(page, row);
    const StudyGate *gate = entry->gate;
    if (gate->cells && (entry->kind != ENTRY_CHECK || entry->check != CHECK_SHARE))
        return false;
    query_free(&jump->query);
    jump->query = gate_query(page->workspace->study, gate, entry->cell);
    gate_choose_inputs(&jump->query, page->workspace,
                       entry->cell ? entry->cell->replicates : gate->inputs, gate->base);
    return true;
}

FIELDS_OF(entry_of)
FIELDS_OF(gate_of)

void study_list_entries(Page *page)
{
    static const RowSource rows = {children, identity,  has_children,
                                   detail,   open_pane, .is_minor = is_minor};
    static const Column columns[] = {
        {"name", TEXT_FIELD(entry_of, name)},
        {"kind", .get = get_kind, .left = true},
        {"gate", TEXT_FIELD(gate_of, name)},
        {"command", TEXT_FIELD(gate_of, command)},
        {"cell", TEXT_FIELD(entry_of, label)},
        {"status", "Result", get_status, .width = 8, .left = true,
         .help = "pass, fail or unsure (evidence is missing or too noisy). A check is skipped if "
                 "it does not apply, or the study waives it"},
        {"decision", .get = get_decision, .left = true},
        {"hypothesis", .get = get_hypothesis, .left = true},
        {"reason", TEXT_FIELD(entry_of, verdict.reason)},
        {"value", FIELD(CELL_NUMBER, entry_of, value)},
        {"low", FIELD(CELL_NUMBER, entry_of, low)},
        {"high", FIELD(CELL_NUMBER, entry_of, high)},
        {"line", "Claim, and the checks behind it", get_line, .audience = FOR_PEOPLE, .left = true,
         .help = "each claim (a gate of the study file), by name; unfolded, its verdicts or checks "
                 "with their figures"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->is_tree = true;
    page->open_depth = ALL_LEVELS;
    page->screen_depth = 1;
    page->empty = "No gate matches.";
}
