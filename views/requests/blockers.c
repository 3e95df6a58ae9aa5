/* A row for each place that blocked threads of a starved pool. */
#include "model/core/number.h"
#include "views/requests/state.h"

enum { MOST_FRAMES = 24 };

static const Blocker *blocker_of(const Page *page, RowId row)
{
    return &requests_state(page)->starvation.blockers.items[row];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    requests_add_site(requests_state(page)->trace, blocker_of(page, row)->site, true, scratch);
    return text_str(scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return cell_text(identity(page, row, scratch));
}

static Cell get_wait(const Page *page, RowId row, Text *scratch)
{
    requests_add_wait(requests_state(page)->trace, blocker_of(page, row)->label, scratch);
    return cell_text(text_str(scratch));
}

static Cell in_ms(const Page *page, RowId row, double ns, Text *scratch)
{
    return cell_of(CELL_MS, ns / NS_PER_MS);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Trace *trace = requests_state(page)->trace;
    const Blocker *blocker = blocker_of(page, row);
    Text name = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &name));
    text_free(&name);
    lines_add(out, TONE_PLAIN,
              "It blocked up to %s at once, and the pool added %s, from %.3f to %.3f s.",
              show_counted(blocker->threads, "thread").text, show_count(blocker->added).text,
              (double)blocker->from / 1e9, (double)blocker->to / 1e9);
    lines_add(out, TONE_PLAIN, "Await it instead, or move it to a thread of its own.");
    lines_start_extras(out);
    lines_add(out, TONE_QUIET, "One of its stacks, innermost first");
    StackId stack = blocker->stack;
    for (int frames = 0; stack && frames < MOST_FRAMES; frames++) {
        const StackNode *node = &trace->stacks.nodes.items[stack];
        bool is_site = trace->versions.items[node->version].method == blocker->site;
        lines_add(out, is_site ? TONE_STRONG : TONE_PLAIN, "  %s",
                  trace_text(trace, trace_method_of(trace, node->version)->name));
        stack = node->caller;
    }
}

FIELDS_OF(blocker_of)

void requests_show_blockers(Page *page)
{
    static const RowSource rows = {.identity = identity, .detail = detail};
    static const Column columns[] = {
        {"name", "Method", get_name, .left = true, .is_name = true, .needs = 32,
         .help = "the method that blocked threads of the pool"},
        {"wait", "Blocked in", get_wait, .left = true, .width = 25, .drop_rank = 1,
         .help = "the call that the thread was blocked in"},
        {"threads", "Threads", FIELD(CELL_COUNT, blocker_of, threads), .width = 7,
         .help = "the most threads of the pool that it blocked at once"},
        {"added", "Added", FIELD(CELL_COUNT, blocker_of, added), .width = 5, .drop_rank = 2,
         .help = "the threads that the pool added meanwhile"},
        {"blocked_ms", "Blocked", FIELD_AS(in_ms, blocker_of, blocked), .width = 8,
         .help = "the time that it blocked them for, summed over the threads"},
        {"from_ms", TIME_FIELD(blocker_of, from)},
        {"to_ms", TIME_FIELD(blocker_of, to)},
    };
    page->rows = &rows;
    page->row_count = requests_state(page)->starvation.blockers.count;
    page->sort_key = "blocked_ms";
    page_add_columns(page, columns, COUNT_OF(columns));
}
