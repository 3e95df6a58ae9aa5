/* Chooses a dump and its base, and says what they hold. */
#include "views/runtime/heap.h"

#include <math.h>

#include "model/core/number.h"

static const Option roots_option = {"roots", VALUE_NONE,
                                    .help = "list the roots, with what each retains"};
static const Option dump_option = {"dump", VALUE_WHOLE, "N",
                                   .help = "which of the trace's dumps to show, from 1"};
static const Option base_dump_option = {
    "base-dump", VALUE_WHOLE, "N",
    .help = "compare with dump N of the baseline, or of this trace without --base"};

static void free_state(void *state)
{
    ARRAY_FREE(((HeapState *)state)->types);
}

/* The one that the option names, or else the last whole one, or else the last. */
static bool choose_dump(Page *page, const Input *input, const Option *option, HeapDump **chosen,
                        Error *error)
{
    const HeapDumps *dumps = &input->trace->heap_dumps;
    if (query_has(&page->query, option)) {
        size_t number = (size_t)query_number(&page->query, option, 0);
        if (number < 1 || number > dumps->count)
            return error_set(error, "%s holds %s; --%s takes a number from 1 to %zu", input->name,
                             show_counted((double)dumps->count, "heap dump").text, option->name,
                             dumps->count);
        *chosen = &dumps->items[number - 1];
        return true;
    }
    const bool *processes = runtime_chosen_processes(page, input, option == &base_dump_option);
    for (size_t i = 0; processes && i < dumps->count; i++) {
        HeapDump *dump = &dumps->items[i];
        if (processes[dump->process] && (!*chosen || (*chosen)->gap || !dump->gap))
            *chosen = dump;
    }
    if (processes && !*chosen) {
        page->lacks_input = true;
        page->empty =
            arena_printf(&page->arena, "%s has no heap dump of that process.", input->name);
    } else if (*chosen && dumps->count > 1) {
        page_warn(page, "heap.several",
                  "%s holds %zu dumps, and this is number %zu; choose with --%s",
                  input_short_name(input), dumps->count, (size_t)(*chosen - dumps->items) + 1,
                  option->name);
    }
    return true;
}

static void pair_types(HeapState *state)
{
    Map by_name = {0};
    for (uint32_t i = 0; i < state->dump->types.count; i++) {
        map_put(&by_name, state->dump->types.items[i].name, i);
        ARRAY_PUSH(state->types, (TypeRow){.now = state->dump->types.items[i], .index = i});
    }
    for (size_t i = 0; state->base && i < state->base->types.count; i++) {
        HeapType type = state->base->types.items[i];
        uint32_t row = map_get(&by_name, type.name);
        if (row == NO_ID)
            ARRAY_PUSH(state->types, (TypeRow){{.name = type.name}, type, .index = NO_ID});
        else
            state->types.items[row].base = type;
    }
    map_free(&by_name);
}

/* An id means one type only within a process, or as an offset in one build of a NativeAOT image. */
static bool ids_agree(const HeapState *state, const Trace *base_trace)
{
    const Process *now = &state->trace->processes.items[state->dump->process];
    const Process *base = &base_trace->processes.items[state->base->process];
    if (now->aot.build && base->aot.build)
        return now->aot.build == base->aot.build;
    return now->pid == base->pid && now->aot.base == base->aot.base;
}

static void doubt_nameless_types(Page *page, HeapState *state, const Trace *base_trace)
{
    if (!(state->dump->unnamed || state->base->unnamed) || ids_agree(state, base_trace))
        return;
    for (size_t i = 0; i < state->types.count; i++) {
        TypeRow *type = &state->types.items[i];
        type->is_unpaired =
            slice_starts(names_slice(state->trace->names, type->now.name), NAMELESS_TYPE);
    }
    page_warn(page, "heap.unpaired-types",
              "types without a name cannot be paired between these dumps, so their changes are "
              "unknown; compare two dumps of one process");
}

static void describe_dump(Page *page, const Input *input, const HeapDump *dump, const char *label)
{
    const HeapDumps *dumps = &input->trace->heap_dumps;
    lines_add_fact(&page->headline, label, "%s in %s of %s", show_bytes((double)dump->bytes).text,
                   show_counted((double)dump->objects, "object").text,
                   show_counted((double)dump->types.count, "type").text);
    if (dumps->count > 1)
        lines_extend(&page->headline, TONE_PLAIN, "; dump %zu of %zu, at %s",
                     (size_t)(dump - dumps->items) + 1, dumps->count,
                     show_duration((double)dump->time).text);
    /* Of NativeAOT, the input's own note says so. */
    if (dump->unnamed && !trace_is_native_aot(input->trace))
        page_warn(page, "heap.unnamed-types",
                  "%s: no event names the type of %s; record again with `clrlens collect "
                  "--profile gcdump`",
                  input_short_name(input), show_counted((double)dump->unnamed, "object").text);
    if (!dump->gap)
        return;
    lines_add(&page->headline, TONE_DOUBT, "INCOMPLETE: %s", dump->gap);
    page_warn(page, "heap.incomplete",
              "%s: the heap dump is incomplete: %s. Counts and sizes may be too low, and paths are "
              "unknown; record it again, to its end and with a larger buffer",
              input_short_name(input), dump->gap);
}

static void summarise_change(Page *page, const HeapState *state)
{
    const HeapDump *base = state->base;
    double bytes = (double)state->dump->bytes - (double)base->bytes;
    double objects = (double)state->dump->objects - (double)base->objects;
    page_add_fact(page, "base_complete", cell_flag(!base->gap));
    page_add_fact(page, "base_objects", cell_count(base->objects));
    page_add_fact(page, "base_bytes", cell_count(base->bytes));
    page_add_fact(page, "delta_objects", cell_of(CELL_COUNT, objects));
    page_add_fact(page, "delta_bytes", cell_of(CELL_BYTES, bytes));
    Text text = {0};
    heap_add_change(&text, bytes, true);
    text_add(&text, bytes != 0 ? " and " : " bytes and ");
    heap_add_change(&text, objects, false);
    lines_add_fact(&page->headline, "Change", "%s objects%s", text_str(&text),
                   base->gap || state->dump->gap ? ", perhaps only because a dump is incomplete"
                                                 : "");
    text_free(&text);
}

/* Without this, the rows at the top would add up to more than the change. */
static void describe_shrinkage(Page *page, const HeapState *state)
{
    double grown = 0;
    double shrunk = 0;
    double most = 0;
    NameId name = 0;
    for (size_t i = 0; i < state->types.count; i++) {
        const TypeRow *type = &state->types.items[i];
        double lost = (double)type->base.bytes - (double)type->now.bytes;
        if (type->is_unpaired)
            return;
        *(lost > 0 ? &shrunk : &grown) += fabs(lost);
        name = lost > most ? type->now.name : name;
        most = fmax(most, lost);
    }
    if (grown == 0 || shrunk <= grown / 100)
        return;
    Text type = {0};
    heap_add_short_name(state, name, &type);
    lines_add_fact(&page->headline, "", "types grew by %s, others shrank by %s (%s: -%s)",
                   show_bytes(grown).text, show_bytes(shrunk).text, text_str(&type),
                   show_bytes(most).text);
    text_free(&type);
}

/* The largest type, or the one that grew most. */
static void add_finding(Page *page, const HeapState *state, const Input *input)
{
    const TypeRow *top = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < state->types.count; i++) {
        const TypeRow *type = &state->types.items[i];
        if (!type->is_unpaired && type->now.bytes > type->base.bytes + most) {
            most = type->now.bytes - type->base.bytes;
            top = type;
        }
    }
    if (state->dump->gap || (state->base && state->base->gap)) {
        page_add_finding(page, TONE_DOUBT, "A heap dump is incomplete");
    } else if (top) {
        Text name = {0};
        heap_add_short_name(state, top->now.name, &name);
        page_add_finding(page, TONE_PLAIN,
                         state->base ? "%s grew by %s, in a heap of %s (%s)"
                                     : "%s takes %s of the %s heap in %s",
                         text_str(&name), show_bytes((double)most).text,
                         show_bytes((double)state->dump->bytes).text, input_short_name(input))
            ->select = trace_text(state->trace, top->now.name);
        text_free(&name);
    }
}

static void summarise(Page *page, const HeapState *state)
{
    const HeapDump *dump = state->dump;
    page_add_fact(page, "complete", cell_flag(!dump->gap));
    page_add_fact(page, "objects", cell_count(dump->objects));
    page_add_fact(page, "bytes", cell_count(dump->bytes));
    page_add_fact(page, "types", cell_count(dump->types.count));
    page_add_fact(page, "references", cell_count(dump->references));
    page_add_fact(page, "roots", dump->gap ? UNKNOWN_CELL : cell_count(dump->roots.count));
    page_add_fact(page, "dump", cell_count(state->number));
    page_add_fact(page, "dumps", cell_count(state->trace->heap_dumps.count));
    page_add_fact(page, "time_ms", cell_time(dump->time));
}

static bool lacks_base_dump(const Page *page, const Sides *sides)
{
    for (size_t i = 0; !sides->baseline && i < page->workspace->inputs.count; i++)
        if (page->workspace->inputs.items[i]->is_base &&
            page->workspace->inputs.items[i] != sides->subject)
            return true;
    return false;
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    if (!runtime_choose_sides(page,
                              "No input holds a heap dump. Record one with `clrlens collect "
                              "--profile gcdump --pid PID -o heap.nettrace`.",
                              &sides, error))
        return false;
    if (!sides.subject)
        return true;
    const Input *base_input = sides.baseline;
    if (!base_input && query_has(&page->query, &base_dump_option))
        base_input = sides.subject;
    HeapDump *dump = NULL;
    HeapDump *base = NULL;
    if (!choose_dump(page, sides.subject, &dump_option, &dump, error) ||
        (base_input && !choose_dump(page, base_input, &base_dump_option, &base, error)))
        return false;
    if (!dump || (base_input && !base))
        return true;
    if (lacks_base_dump(page, &sides))
        page_warn(
            page, "heap.no-base",
            "the baseline holds no heap dump; record one with `clrlens collect --profile gcdump`");

    const Trace *trace = sides.subject->trace;
    HeapState *state = page_new_state(page, sizeof *state, free_state);
    *state = (HeapState){trace, dump, base, .number = (size_t)(dump - trace->heap_dumps.items) + 1};
    pair_types(state);
    summarise(page, state);
    describe_dump(page, sides.subject, dump, "Heap");
    if (base) {
        describe_dump(page, base_input, base, "Baseline");
        summarise_change(page, state);
        doubt_nameless_types(page, state, base_input->trace);
        describe_shrinkage(page, state);
    }
    add_finding(page, state, sides.subject);
    (query_has(&page->query, &roots_option) ? heap_show_roots : heap_show_types)(page);
    return true;
}

static bool compare_with_earlier(const Page *page, RowId row, Jump *jump, Text *message)
{
    if (query_has(&page->query, &base_dump_option)) {
        options_forget_order(&jump->query);
        query_unset(&jump->query, &base_dump_option);
        return true;
    }
    if (heap_state(page)->base || heap_state(page)->number == 1) {
        text_add(message, heap_state(page)->base
                              ? "The baseline is another file; choose it in the overview."
                              : "The trace has no earlier dump.");
        return false;
    }
    query_set(&jump->query, &base_dump_option,
              show_exact((double)heap_state(page)->number - 1).text);
    return true;
}

static const Option *const options[] = {
    &roots_option,   &dump_option,    &base_dump_option, &OPTION_FILTER,
    &OPTION_PROCESS, &OPTION_SUBJECT, &OPTION_BASELINE,  NULL};

static const ViewKey keys[] = {
    RUNTIME_LIST_KEY,
    {MEANS_GROUP, KEY_CYCLES, &roots_option, .hinted = true,
     .help = "list the roots, or the types"},
    {MEANS_BASELINE, KEY_ACTS, .hinted = true,
     .help = "compare with the trace's previous dump, or stop comparing",
     .act = compare_with_earlier},
    {MEANS_DUMP, KEY_PROMPTS, &dump_option, .help = "choose a dump by its number"},
    {0},
};

const View heap_view = {
    .command = "heap",
    .title = "Runtime",
    .digit = '8',
    .arguments = "TRACE",
    .purpose = "a heap dump by type: count, size, paths from roots, and what grew",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = runtime_has_heap_dump,
    .build = build,
};
