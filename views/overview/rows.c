/* The overview's findings, inputs and doubts as rows. */
#include <math.h>
#include <string.h>

#include "views/coverage/view.h"
#include "views/info/view.h"
#include "views/overview/state.h"
#include "views/page/shell_word.h"

enum { ROOM_FOR_A_FINDING = 60 }; /* at 80 columns */

static const OverviewRow *entry_of(const Page *page, RowId row)
{
    return &((const OverviewState *)page->state)->rows.items[row];
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < ((const OverviewState *)page->state)->rows.count; i++)
        if (page_keeps(page, entry_of(page, i)->finding.text))
            ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    return entry->input ? entry->input->name : entry->finding.text;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const OverviewRow *entry = entry_of(page, row);
    const TraceFinding *finding = &entry->finding;
    if (entry->input) {
        info_describe_input(entry->input, out);
        return;
    }
    if (finding->name || page->query.on_screen || !finding->remedy)
        lines_add(out, TONE_STRONG, "%s",
                  finding->name ? finding->name
                  : entry->view ? entry->view->title
                                : "Warning");
    bool may_be_cut = page->query.on_screen && strlen(finding->text) > ROOM_FOR_A_FINDING;
    if (may_be_cut || !finding->remedy)
        lines_add(out, TONE_PLAIN, "%s", finding->text);
    if (finding->detail)
        lines_add(out, TONE_PLAIN, "%s", finding->detail);
    if (finding->remedy)
        lines_add(out, TONE_ACCENT, "%s", finding->remedy);
}

static bool open_finding(const Page *page, RowId row, Jump *jump)
{
    const OverviewRow *entry = entry_of(page, row);
    const EvidenceQuery *evidence = &entry->finding.evidence;
    if (!entry->view)
        return false;
    jump_to(jump, entry->view->command, entry->finding.name);
    if (entry->view == &coverage_view && entry->finding.name)
        coverage_show_all(page, jump);
    for (size_t i = 0; i < COUNT_OF(evidence->settings) && evidence->settings[i].option; i++)
        query_set(&jump->query, view_option(entry->view, evidence->settings[i].option),
                  evidence->settings[i].value);
    return true;
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    const EvidenceQuery *evidence = &entry->finding.evidence;
    if (!entry->view)
        return UNKNOWN_CELL;
    text_add(scratch, entry->view->command);
    for (size_t i = 0; i < COUNT_OF(evidence->settings) && evidence->settings[i].option; i++) {
        text_printf(scratch, " --%s", evidence->settings[i].option);
        if (*evidence->settings[i].value)
            shell_word_add(scratch, evidence->settings[i].value);
    }
    return cell_text(text_str(scratch));
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    const char *cause = entry->finding.cause;
    return (Cell){.type = CELL_TEXT,
                  .text = entry->kind,
                  .shown = !entry->view                 ? NULL
                           : !cause                     ? entry->view->title
                           : strcmp(cause, "work") == 0 ? "CPU"
                                                        : cause,
                  .tone = entry->tone};
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    double share = entry_of(page, row)->finding.share;
    return share > 0 ? cell_of(CELL_SHARE, share) : BLANK_CELL;
}

static Cell get_cost(const Page *page, RowId row, Text *scratch)
{
    double cost = entry_of(page, row)->finding.cost;
    return cost > 0 ? cell_shown_as(cell_of(CELL_MS, cost / NS_PER_MS), scratch, "%s",
                                    show_duration(cost).text)
                    : BLANK_CELL;
}

static Cell get_command(const Page *page, RowId row, Text *scratch)
{
    return cell_text(entry_of(page, row)->view ? entry_of(page, row)->view->command : NULL);
}

/* A screen has no room for the kind, so a row that is no finding says what it is. */
static Cell get_text(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    Cell cell = cell_text(entry->finding.text);
    if (!page->query.on_screen || entry->view)
        return cell;
    const char *label = !entry->input                          ? "Warning"
                        : page->workspace->inputs.count == 1   ? "Input"
                        : strcmp(entry->kind, "subject") == 0  ? "Subject"
                        : strcmp(entry->kind, "baseline") == 0 ? "Baseline"
                                                               : "Input";
    cell.tone = entry->input ? TONE_QUIET : TONE_DOUBT;
    return cell_shown_as(cell, scratch, "%s: %s", label, entry->finding.text);
}

FIELDS_OF(entry_of)

void overview_list_rows(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_finding};
    const OverviewState *state = page->state;
    bool has_costs = false;
    bool has_shares = false;
    for (size_t i = 0; i < state->rows.count; i++) {
        const TraceFinding *finding = &state->rows.items[i].finding;
        has_costs |= finding->cost > 0;
        has_shares |= finding->share > 0 && !(finding->cost > 0);
    }
    const Column columns[] = {
        {"kind", "What", get_kind, .width = 10, .left = true,
         .audience = page->query.on_screen ? FOR_SCRIPTS : FOR_ALL},
        {"command", .get = get_command, .left = true},
        {"cost_ms", "Cost", get_cost, .width = 7, .audience = has_costs ? FOR_ALL : FOR_SCRIPTS,
         .help = "the time that it takes, added over threads"},
        {"share", "Time", get_share, .width = 6, .audience = has_shares ? FOR_ALL : FOR_SCRIPTS,
         .help = "its share of the time accounted for, of the samples, or of the benchmarks' time"},
        {"name", TEXT_FIELD(entry_of, finding.name)},
        {"cause", TEXT_FIELD(entry_of, finding.cause)},
        {"rule", TEXT_FIELD(entry_of, finding.rule)},
        {"file", TEXT_FIELD(entry_of, finding.line.path)},
        {"line", FIELD(CELL_NUMBER, entry_of, finding.line.line), .zero_is_unknown = true},
        {"remedy", TEXT_FIELD(entry_of, finding.remedy)},
        {"evidence", .get = get_evidence, .left = true},
        {"text", "Finding", get_text, .left = true,
         .help = "what stands out, the costliest first; Enter shows the evidence. The inputs and "
                 "their warnings follow"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
