/* A row for each collection, or for each pause. */
#include <math.h>
#include <strings.h>

#include "model/core/number.h"
#include "views/runtime/gc.h"

static const Trace *trace_of(const Page *page)
{
    return gc_state(page)->subject.trace;
}

static bool lists_pauses(const Page *page)
{
    return query_has(&page->query, &OPTION_GC_PAUSES);
}

static const GcPause *pause_of(const Page *page, RowId row)
{
    return &trace_of(page)->gc.pauses.items[row];
}

/* NULL for a pause outside any. */
static const Collection *collection_of(const Page *page, RowId row)
{
    uint32_t index = lists_pauses(page) ? pause_of(page, row)->collection : (uint32_t)row;
    return index == NO_ID ? NULL : &trace_of(page)->gc.collections.items[index];
}

static void list_collections(const Page *page, RowId parent, RowIds *out)
{
    const IdList *all = &gc_state(page)->subject.figures.collections;
    const char *within = query_text(&page->query, &OPTION_GC_WITHIN);
    Text scratch = {0};
    for (size_t i = 0; i < all->count; i++) {
        const Collection *own = collection_of(page, all->items[i]);
        if ((!within || strcasecmp(gc_group_name(trace_of(page), own, gc_grouping(page), &scratch),
                                   within) == 0) &&
            page_keeps_row(page, all->items[i]))
            ARRAY_PUSH(*out, all->items[i]);
    }
    text_free(&scratch);
}

static void list_pauses(const Page *page, RowId parent, RowIds *out)
{
    const IdList *all = &gc_state(page)->subject.figures.pauses;
    for (size_t i = 0; i < all->count; i++)
        if (page_keeps_row(page, all->items[i]))
            ARRAY_PUSH(*out, all->items[i]);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    if (lists_pauses(page))
        text_printf(scratch, "Pause at %.3f ms %s", (double)pause_of(page, row)->from / NS_PER_MS,
                    own ? "in " : "outside any collection");
    if (!own)
        return text_str(scratch);
    const Method *trigger = gc_trigger(trace_of(page), own);
    Text reason = {0};
    text_printf(scratch, "GC %u: gen %u, %s, %s%s%s", own->number, own->generation,
                gc_kind_name(own->kind), gc_describe_reason(own, &reason), trigger ? ", by " : "",
                trigger ? trace_text(trace_of(page), trigger->name) : "");
    text_free(&reason);
    return text_str(scratch);
}

static uint32_t process_of(const Page *page, RowId row)
{
    return lists_pauses(page) ? pause_of(page, row)->process : collection_of(page, row)->process;
}

static Cell get_pid(const Page *page, RowId row, Text *scratch)
{
    uint64_t pid = trace_of(page)->processes.items[process_of(page, row)].pid;
    return pid ? cell_of(CELL_NUMBER, (double)pid) : UNKNOWN_CELL;
}

static Cell get_start(const Page *page, RowId row, Text *scratch)
{
    Cell cell =
        cell_time(lists_pauses(page) ? pause_of(page, row)->from : collection_of(page, row)->start);
    return cell_shown_as(cell, scratch, "%.3f s", cell.number / 1000);
}

static Cell get_generation(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return own ? cell_shown_as(cell_count(own->generation), scratch, "%u%s", own->generation,
                               own->kind == GC_BACKGROUND   ? "B"
                               : own->kind == GC_FOREGROUND ? "F"
                                                            : " ")
               : BLANK_CELL;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return cell_text(own ? gc_kind_name(own->kind) : NULL);
}

static Cell get_reason(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return own ? cell_text(gc_describe_reason(own, scratch))
               : (Cell){.type = CELL_UNKNOWN, .shown = "no collection", .tone = TONE_QUIET};
}

static Cell get_pause(const Page *page, RowId row, Text *scratch)
{
    return cell_time(lists_pauses(page) ? pause_of(page, row)->to - pause_of(page, row)->from
                                        : collection_of(page, row)->paused);
}

static Cell get_duration(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return cell_time(own->end == TIME_NEVER ? TIME_NEVER : own->end - own->start);
}

static Cell get_heap(const Page *page, RowId row, size_t after, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return cell_of(CELL_BYTES, gc_heap_size(after ? own->after : own->before));
}

static Cell get_heaps(const Page *page, RowId row, Text *scratch)
{
    uint32_t heaps = collection_of(page, row)->heaps;
    return heaps ? cell_count(heaps) : UNKNOWN_CELL;
}

static Cell get_compacted(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    return own->heaps ? cell_flag(own->compacted) : UNKNOWN_CELL;
}

static Cell get_thread(const Page *page, RowId row, Text *scratch)
{
    uint32_t thread = collection_of(page, row)->thread;
    return thread == NO_ID
               ? UNKNOWN_CELL
               : cell_of(CELL_NUMBER, (double)trace_of(page)->threads.items[thread].tid);
}

static Cell get_trigger(const Page *page, RowId row, Text *scratch)
{
    const Collection *own = collection_of(page, row);
    const Method *trigger = own ? gc_trigger(trace_of(page), own) : NULL;
    return trigger ? cell_text(trace_text(trace_of(page), trigger->name)) : BLANK_CELL;
}

static void describe_sizes(const Collection *own, Lines *out)
{
    static const char *const names[] = {"gen 0", "gen 1", "gen 2", "large objects",
                                        "pinned objects"};
    for (size_t i = 0; i < GENERATION_COUNT && !isnan(own->after[i]); i++) {
        if (!(own->before[i] > 0) && own->after[i] <= 0)
            continue;
        lines_add(out, TONE_PLAIN, "  %-15s", names[i]);
        if (!isnan(own->before[i]))
            lines_extend(out, TONE_PLAIN, "%8s → ", show_bytes(own->before[i]).text);
        lines_extend(out, TONE_PLAIN, "%s", show_bytes(own->after[i]).text);
    }
}

static void describe_collection(const Trace *trace, const Collection *own, Lines *out)
{
    lines_add_fact(out, "Paused", "%s, of which %s went to stopping the threads",
                   show_duration((double)own->paused).text,
                   show_duration((double)own->suspending).text);
    if (own->end == TIME_NEVER)
        lines_extend(out, TONE_DOUBT, "; its end is not in the trace");
    else if (own->kind == GC_BACKGROUND)
        lines_extend(out, TONE_PLAIN, "; it ran for %s",
                     show_duration((double)own->end - (double)own->start).text);
    else if (own->kind == GC_BLOCKED_BACKGROUND)
        lines_extend(out, TONE_PLAIN, "; it was meant to run in the background");
    if (!isnan(own->promoted)) {
        lines_add_fact(out, "Survived", "%s; %s pinned", show_bytes(own->promoted).text,
                       show_counted(own->pinned_objects, "object").text);
        if (own->heaps)
            lines_extend(out, TONE_PLAIN, "; %s; %s",
                         own->compacted ? "compacted" : "not compacted",
                         show_counted(own->heaps, "heap").text);
    }
    if (own->thread != NO_ID)
        lines_add_fact(out, "Trigger", "thread %llu%s",
                       (unsigned long long)trace->threads.items[own->thread].tid,
                       own->stack ? ", innermost frame first:" : "");
    const StackNode *nodes = trace->stacks.nodes.items;
    for (StackId node = own->stack; node; node = nodes[node].caller)
        lines_add(out, TONE_PLAIN, "  %s",
                  trace_text(trace, trace_method_of(trace, nodes[node].version)->name));
    lines_start_extras(out);
    if (!isnan(own->after[0]))
        lines_add(out, TONE_PLAIN, "Heap");
    describe_sizes(own, out);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Collection *own = collection_of(page, row);
    Text title = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &title));
    text_free(&title);
    if (lists_pauses(page) && pause_of(page, row)->partial)
        lines_add(out, TONE_DOUBT, "Its start or its end is not in the trace, so it was longer.");
    if (own)
        describe_collection(trace_of(page), own, out);
    else
        lines_add(out, TONE_PLAIN,
                  "Either DATAS changed its number of heaps, or this pause belongs to a background "
                  "GC that began before the trace.");
}

FIELDS_OF(collection_of)
FIELDS_OF(pause_of)

void gc_show_rows(Page *page)
{
    static const RowSource collections = {list_collections, identity, .detail = detail};
    static const RowSource pauses = {list_pauses, identity, .detail = detail};
    const Column first[] = {
        {"pid", "Pid", get_pid, .width = 7, .rising = true, .help = "the process that was paused",
         .audience = gc_state(page)->subject.figures.processes > 1 ? FOR_ALL : FOR_SCRIPTS},
        {"number", "GC", FIELD(CELL_NUMBER, collection_of, number), .width = 5, .rising = true,
         .help = "the collection's number since the process started"},
        {"start_ms", "Start", get_start, .width = 9, .drop_rank = 2, .rising = true,
         .help = "when it began, from the start of the trace"},
        {"generation", "Gen", get_generation, .width = 3,
         .help = "the oldest generation collected; B is a background GC, and F a foreground GC "
                 "during one"},
        {"kind", .get = get_kind, .left = true},
        {"reason", "Reason", get_reason, .width = 16, .drop_rank = 1, .left = true,
         .help = "why the runtime started it"},
        {"pause_ms", "Pause", get_pause, .width = 7,
         .help = "how long every managed thread was stopped"},
    };
    static const Column of_collections[] = {
        {"suspend_ms", TIME_FIELD(collection_of, suspending)},
        {"duration_ms", .get = get_duration},
        {"before_bytes", "Before", .get_nth = get_heap, .nth = 0, .width = 7, .drop_rank = 3,
         .help = "the size of the heap before it"},
        {"after_bytes", "After", .get_nth = get_heap, .nth = 1, .width = 7,
         .help = "the size of the heap after it"},
        {"survived_bytes", "Survived", FIELD(CELL_BYTES, collection_of, promoted), .width = 8,
         .drop_rank = 4,
         .help =
             "the bytes still alive in the collected generations, which is what makes a GC slow"},
        {"allocated_bytes", FIELD(CELL_BYTES, collection_of, allocated)},
        {"gen0_bytes", FIELD(CELL_BYTES, collection_of, after[GEN_0])},
        {"gen1_bytes", FIELD(CELL_BYTES, collection_of, after[GEN_1])},
        {"gen2_bytes", FIELD(CELL_BYTES, collection_of, after[GEN_2])},
        {"loh_bytes", FIELD(CELL_BYTES, collection_of, after[GEN_LARGE])},
        {"poh_bytes", FIELD(CELL_BYTES, collection_of, after[GEN_PINNED])},
        {"pinned_objects", FIELD(CELL_COUNT, collection_of, pinned_objects)},
        {"compacted", .get = get_compacted},
        {"heaps", .get = get_heaps},
        {"thread", .get = get_thread},
    };
    static const Column of_pauses[] = {{"partial", FIELD(CELL_FLAG, pause_of, partial)}};
    static const Column last = {"trigger",
                                "Triggered by",
                                get_trigger,
                                .left = true,
                                .is_name = true,
                                .needs = 22,
                                .help = "your innermost method that called GC.Collect, or whose "
                                        "allocation crossed the GC's threshold"};
    page_add_columns(page, first, COUNT_OF(first));
    if (lists_pauses(page))
        page_add_columns(page, of_pauses, COUNT_OF(of_pauses));
    else
        page_add_columns(page, of_collections, COUNT_OF(of_collections));
    page_add_columns(page, &last, 1);
    page->rows = lists_pauses(page) ? &pauses : &collections;
    page->sort_key = lists_pauses(page) ? "pause_ms" : NULL;
}
