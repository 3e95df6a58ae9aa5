/* The overview's findings, inputs and doubts as rows. */
#include <math.h>
#include <string.h>

#include "views/coverage/view.h"
#include "views/info/view.h"
#include "views/overview/state.h"
#include "views/page/shell_word.h"

enum { ROOM_FOR_A_FINDING = 68, ROOM_OF_A_SHARE = 8 }; /* at 80 columns */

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
    if (finding->name || page->query.on_screen)
        lines_add(out, TONE_STRONG, "%s",
                  finding->name ? finding->name
                  : entry->view ? entry->view->title
                                : "Warning");
    bool shows_shares = page_column(page, "share")->audience == FOR_ALL;
    bool may_be_cut =
        page->query.on_screen &&
        strlen(finding->text) + (shows_shares ? ROOM_OF_A_SHARE : 0) > ROOM_FOR_A_FINDING;
    if (may_be_cut || (page->query.on_screen && !finding->remedy))
        lines_add(out, TONE_PLAIN, "%s", finding->text);
    if (finding->detail)
        lines_add(out, TONE_PLAIN, "%s", finding->detail);
    if (finding->remedy)
        lines_add(out, TONE_ACCENT, "%s", finding->remedy);
    if (finding->basis && finding->cost > 0)
        lines_add(out, TONE_QUIET, "%s", finding->basis);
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

static const char *kind_title(const Page *page, const OverviewRow *entry)
{
    static const struct {
        const char *key, *title;
    } titles[] = {{"work", "CPU"},      {"gc", "GC"},           {"jit", "JIT"},
                  {"lock", "Lock"},     {"blocked", "Blocked"}, {"exceptions", "Exceptions"},
                  {"await", "Await"},   {"tier", "Tier"},       {"profile", "PGO"},
                  {"new", "New code"},  {"doubt", "Warning"},   {"baseline", "Baseline"},
                  {"subject", "Shown"}, {"unknown", "Unknown"}};
    if (entry->input && page->workspace->inputs.count == 1)
        return "Input";
    const char *key = entry->finding.cause ? entry->finding.cause : entry->kind;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (strcmp(key, titles[i].key) == 0)
            return titles[i].title;
    return entry->view ? entry->view->title : "Input";
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    return (Cell){CELL_TEXT, entry->tone, .text = entry->kind, .shown = kind_title(page, entry)};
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
    cell.tone = entry->input ? TONE_QUIET : TONE_DOUBT;
    return cell_shown_as(cell, scratch, "%s: %s", kind_title(page, entry), entry->finding.text);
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
        {"kind", "Kind", get_kind, .width = 10, .left = true,
         .help = "the cause of a finding, the role of an input, or a warning",
         .audience = page->query.on_screen ? FOR_SCRIPTS : FOR_ALL},
        {"command", .get = get_command, .left = true},
        {"cost_ms", "Cost", get_cost, .width = 7, .audience = has_costs ? FOR_ALL : FOR_SCRIPTS,
         .help = "the time that it costs, summed over threads or requests"},
        {"share", "Share", get_share, .width = 6, .audience = has_shares ? FOR_ALL : FOR_SCRIPTS,
         .help = "of the time in the Time line; without one, of the samples or of the benchmarks' "
                 "time"},
        {"name", TEXT_FIELD(entry_of, finding.name)},
        {"cause", TEXT_FIELD(entry_of, finding.cause)},
        {"rule", TEXT_FIELD(entry_of, finding.rule)},
        {"file", TEXT_FIELD(entry_of, finding.line.path)},
        {"line", FIELD(CELL_NUMBER, entry_of, finding.line.line), .zero_is_unknown = true},
        {"remedy", TEXT_FIELD(entry_of, finding.remedy)},
        {"evidence", .get = get_evidence, .left = true},
        {"text", "Findings, then the inputs", get_text, .left = true,
         .help = "what stands out, the costliest first; Enter shows the evidence. The inputs and "
                 "their warnings follow"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
}
