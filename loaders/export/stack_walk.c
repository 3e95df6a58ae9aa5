#include "loaders/export/stack_walk.h"

#include "loaders/io/scan.h"

typedef struct {
    uint64_t id;
    Slice name, command_line;
} Owner;

static bool split_process(Slice text, Owner *owner)
{
    if (!slice_take_prefix(&text, "Process64 ") && !slice_take_prefix(&text, "Process32 ") &&
        !slice_take_prefix(&text, "Process "))
        return false;
    Slice label = slice_trim(slice_until(text, slice_find(text, " Args:")));
    owner->command_line = slice_trim(slice_from(text, slice_find(text, " Args:") + 6));
    owner->name = export_split_process_label(label, &owner->id);
    return owner->name.len < label.len;
}

static bool split_thread(Slice text, Owner *owner)
{
    if (!slice_take_prefix(&text, "Thread ("))
        return false;
    size_t close = slice_find(text, ")");
    Slice role = slice_from(text, close);
    role = slice_from(role, slice_find(role, "(") + 1);
    owner->name = slice_until(role, slice_find_last(role, ')'));
    return close < text.len && scan_whole(slice_until(text, close), &owner->id);
}

EntryKind stack_entry_kind(Slice text)
{
    Owner owner;
    if (slice_is(text, "ROOT") || slice_is(text, "[Root]") || slice_is(text, "Threads") ||
        slice_is(text, "(Non-Activities)") || slice_is(text, "(Activities)") ||
        (slice_starts(text, "Activity ") && slice_has(text, "(/")))
        return ENTRY_GROUP;
    if (slice_is(text, "BROKEN") || slice_is(text, trace_marker_name(MARKER_CUT_STACK)))
        return ENTRY_CUT;
    if (slice_is(text, trace_marker_name(MARKER_NO_STACK)))
        return ENTRY_NO_STACK;
    return split_process(text, &owner)  ? ENTRY_PROCESS
           : split_thread(text, &owner) ? ENTRY_THREAD
                                        : ENTRY_CODE;
}

bool stack_entry_is_state(Slice text)
{
    return slice_is(text, "CPU_TIME") || slice_is(text, "UNMANAGED_CODE_TIME");
}

static uint32_t process_of(Export *export, StackWalk *walk)
{
    if (walk->process == NO_ID)
        walk->process = export_process(export, 0, slice_of(""));
    return walk->process;
}

static void enter_process(Export *export, StackWalk *walk, Slice text)
{
    Trace *trace = export->trace;
    Owner owner = {0};
    split_process(text, &owner);
    walk->idle = owner.id == 0 && slice_is(owner.name, "Idle");
    if (walk->idle)
        return;
    /* With "Group by process tree", a parent process comes before its child. */
    walk->process = export_process(export, owner.id, owner.name);
    walk->thread = NO_ID;
    trace->processes.items[walk->process].command_line =
        names_intern(trace->names, owner.command_line);
}

static void enter_thread(Export *export, StackWalk *walk, Slice text)
{
    Trace *trace = export->trace;
    Owner owner = {0};
    split_thread(text, &owner);
    walk->thread = trace_thread(trace, process_of(export, walk), owner.id);
    if (owner.name.len)
        trace->threads.items[walk->thread].name = names_intern(trace->names, owner.name);
}

static void enter_frame(Export *export, StackWalk *walk, Slice text, CodeKind tier)
{
    Trace *trace = export->trace;
    walk->external = slice_is(text, "UNMANAGED_CODE_TIME");
    if (stack_entry_is_state(text))
        return;
    uint32_t process = process_of(export, walk);
    VersionId frame = tier == CODE_UNKNOWN
                          ? export_frame(export, process, text)
                          : frame_of_text(trace, process, text, (FrameHints){.tier = tier});
    walk->stack = stacks_push(&trace->stacks, walk->stack, frame);
}

void stack_walk_step(Export *export, StackWalk *walk, Slice text, CodeKind tier)
{
    if (walk->idle)
        return;
    switch (walk->stack == EMPTY_STACK ? stack_entry_kind(text) : ENTRY_CODE) {
    case ENTRY_CODE:
        enter_frame(export, walk, text, tier);
        break;
    case ENTRY_PROCESS:
        enter_process(export, walk, text);
        break;
    case ENTRY_THREAD:
        enter_thread(export, walk, text);
        break;
    case ENTRY_CUT:
        walk->stack = stacks_push(
            &export->trace->stacks, EMPTY_STACK,
            trace_marker_frame(export->trace, process_of(export, walk), MARKER_CUT_STACK));
        break;
    case ENTRY_GROUP:
    case ENTRY_NO_STACK:
        break;
    }
}

void stack_walk_add_sample(Export *export, StackWalk walk, int64_t time, double weight)
{
    if (walk.idle) {
        export->idle += weight;
        return;
    }
    if (walk.thread == NO_ID)
        walk.thread = trace_thread(export->trace, process_of(export, &walk), 0);
    SampleState state = walk.external ? SAMPLE_EXTERNAL : SAMPLE_RUNNING;
    export_add_sample(export, (Sample){time, walk.thread, walk.stack, state}, weight);
}
