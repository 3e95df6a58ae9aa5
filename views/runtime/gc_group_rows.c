#include "views/runtime/gc.h"

static const GcGroup *group_of(const Page *page, RowId row)
{
    return &gc_state(page)->groups.list.items[row];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return group_of(page, row)->name;
}

static bool open_group(const Page *page, RowId row, Jump *jump)
{
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    query_set(&jump->query, &OPTION_GC_WITHIN, group_of(page, row)->name);
    return true;
}

FIELDS_OF(group_of)

void gc_show_groups(Page *page)
{
    static const RowSource rows = {.identity = identity, .open = open_group};
    static const char *const titles[] = {[GC_BY_TRIGGER] = "Triggered by",
                                         [GC_BY_REASON] = "Reason",
                                         [GC_BY_GENERATION] = "Generation"};
    static const Column of_subject[] = {
        {"pause_ms", "Paused", TIME_FIELD(group_of, now.paused), .width = 7,
         .help = "how long these collections stopped the program"},
        {"pause_share", "% time", FIELD(CELL_SHARE, group_of, now.share), .width = 7,
         .help = "the same, as a share of the elapsed time"},
        {"collections", "GCs", FIELD(CELL_COUNT, group_of, now.collections), .width = 7,
         .help = "how many collections"},
        {"max_pause_ms", "Longest", TIME_FIELD(group_of, now.most), .width = 7, .drop_rank = 2,
         .help = "the longest that one of them paused the program"},
    };
    static const Column of_base[] = {
        {"base_pause_ms", TIME_FIELD(group_of, base.paused)},
        {"base_pause_share", "Base %", FIELD(CELL_SHARE, group_of, base.share), .width = 9,
         .help = "the share of the elapsed time that they paused the baseline for"},
        {"base_collections", "Base GCs", FIELD(CELL_COUNT, group_of, base.collections), .width = 8,
         .drop_rank = 1, .help = "how many the baseline has"},
        {"base_max_pause_ms", TIME_FIELD(group_of, base.most)},
    };
    GcState *state = page->state;
    GcGrouping by = gc_grouping(page);
    gc_groups_add(&state->groups, state->subject.trace, &state->subject.figures, by, false);
    page_add_columns(page, of_subject, COUNT_OF(of_subject));
    if (state->base.figures.recorded == RECORDED_YES &&
        state->subject.figures.recorded == RECORDED_YES) {
        gc_groups_add(&state->groups, state->base.trace, &state->base.figures, by, true);
        page_add_columns(page, of_base, COUNT_OF(of_base));
    }
    page_add_columns(page,
                     &(Column){"name", titles[by], TEXT_FIELD(group_of, name),
                               .is_name = by == GC_BY_TRIGGER,
                               .help = "what these GCs have in common; Enter lists them"},
                     1);
    page->rows = &rows;
    page->row_count = state->groups.list.count;
    page->sort_key = "pause_ms";
}
