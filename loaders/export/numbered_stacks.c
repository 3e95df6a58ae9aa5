#include "loaders/export/numbered_stacks.h"

#include <math.h>

#include "model/core/number.h"

/* A stack that stays open is cut into pieces, so that a time range gets its part of it. The
 * runtime's sampler takes one each millisecond. */
#define SHORTEST_PIECE_MS 1.0
#define MOST_PIECES_FOR_EACH 1000
#define MOST_PIECES 4e6
/* TraceEvent adds times up as floats, which leaves gaps this short between two samples. */
#define ROUNDING_MS 0.01
#define LARGEST_WEIGHT 1e30

bool numbered_stacks_frame(double number, uint32_t *frame)
{
    bool fits = number >= 0 && number < NO_ID && number == floor(number);
    *frame = fits ? (uint32_t)number : 0;
    return fits;
}

void numbered_stacks_name(NumberedStacks *stacks, uint32_t frame, Slice module, Slice name)
{
    Text *text = &stacks->scratch;
    text_clear(text);
    text_add_slice(text, module);
    text_separate(text, "!");
    text_add_slice(text, name);
    map_put(&stacks->text_by_number, frame, names_intern(stacks->export.texts, text_slice(text)));
}

const char *numbered_stacks_event(NumberedStacks *stacks, bool opens, uint32_t frame, double time)
{
    Stacks *tree = &stacks->export.text_stacks;
    bool is_open = stacks->open != EMPTY_STACK;
    if (isnan(time))
        return "the event has no time";
    if (is_open && time < stacks->open_since)
        return "the event is earlier than the one before it";
    if (!opens && (!is_open || tree->nodes.items[stacks->open].version != frame))
        return "the event closes a frame that is not the innermost open one";
    if (is_open && time > stacks->open_since)
        ARRAY_PUSH(stacks->samples,
                   (NumberedSample){stacks->open_since, time - stacks->open_since, stacks->open});
    stacks->open =
        opens ? stacks_push(tree, stacks->open, frame) : tree->nodes.items[stacks->open].caller;
    stacks->open_since = time;
    return NULL;
}

void numbered_stacks_scale(NumberedStacks *stacks, size_t first, double factor)
{
    for (size_t i = first; i < stacks->samples.count; i++) {
        stacks->samples.items[i].time *= factor;
        stacks->samples.items[i].weight *= factor;
    }
}

void numbered_stacks_mark_cut(NumberedStacks *stacks)
{
    Export *export = &stacks->export;
    export_mark_cut(export, export->lines.taken, "the JSON ends early");
    export->trace->self_doubt = "the file is cut and lists one thread after another, so whole "
                                "threads may be missing; convert the trace again";
}

static Slice text_of(const NumberedStacks *stacks, StackId stack)
{
    NameId text =
        map_get(&stacks->text_by_number, stacks->export.text_stacks.nodes.items[stack].version);
    return text == NO_ID ? slice_of("") : names_slice(stacks->export.texts, text);
}

/* One walk for each stack, or NULL. The caller frees them. */
static StackWalk *walk_all(NumberedStacks *stacks, Error *error)
{
    Export *export = &stacks->export;
    const StackNode *nodes = export->text_stacks.nodes.items;
    StackWalk *walks = xmalloc(export->text_stacks.nodes.count, sizeof *walks);
    walks[EMPTY_STACK] = NEW_STACK_WALK;
    for (StackId i = 1; i < export->text_stacks.nodes.count; i++) {
        if (map_get(&stacks->text_by_number, nodes[i].version) == NO_ID) {
            error_set(error, "a stack has frame %u, which the file does not name; export it again",
                      nodes[i].version);
            free(walks);
            return NULL;
        }
        walks[i] = walks[nodes[i].caller];
        stack_walk_step(export, &walks[i], slice_trim(text_of(stacks, i)), CODE_UNKNOWN);
        if (stack_entry_is_state(text_of(stacks, i)))
            export->trace->ranked->kind = MEASURE_THREAD_TIME;
    }
    return walks;
}

static void add_in_pieces(Export *export, StackWalk walk, NumberedSample sample, double piece)
{
    size_t count = (size_t)fmax(1, round(sample.weight / piece));
    double weight = sample.weight / (double)count;
    for (size_t i = 0; i < count; i++)
        stack_walk_add_sample(export, walk, llround((sample.time + (double)i * weight) * NS_PER_MS),
                              weight);
}

static bool add_samples(NumberedStacks *stacks, const StackWalk *walks, Error *error)
{
    Export *export = &stacks->export;
    const Measure *measure = export->trace->ranked;
    bool has_times = measure->unit == UNIT_MS && stacks->samples.count;
    double total = 0;
    for (size_t i = 0; i < stacks->samples.count; i++) {
        NumberedSample sample = stacks->samples.items[i];
        if (sample.weight < 0)
            return error_set(error,
                             "a weight is negative, as in a difference of two profiles; load "
                             "each one and compare them with --base");
        if (!(sample.weight < LARGEST_WEIGHT))
            return error_set(error, "a weight is too large, or not a number; export it again");
        int64_t ns = 0;
        has_times &= export_time_from_units(fabs(sample.time) + sample.weight, NS_PER_MS, &ns);
        total += sample.weight;
    }
    double pieces = fmin(MOST_PIECES, MOST_PIECES_FOR_EACH * (double)stacks->samples.count);
    for (size_t i = 0; i < stacks->samples.count; i++) {
        NumberedSample sample = stacks->samples.items[i];
        bool is_gap = has_times && measure->kind == MEASURE_THREAD_TIME &&
                      sample.weight < ROUNDING_MS &&
                      !stack_entry_is_state(text_of(stacks, sample.stack));
        if (is_gap || sample.weight < 1 / LARGEST_WEIGHT)
            continue;
        if (has_times)
            add_in_pieces(export, walks[sample.stack], sample,
                          fmax(SHORTEST_PIECE_MS, total / pieces));
        else
            stack_walk_add_sample(export, walks[sample.stack], 0, sample.weight);
    }
    if (has_times && measure->kind == MEASURE_THREAD_TIME)
        EXPORT_NOTE(export, "export.converted",
                    "a conversion gives each stack all the time until its thread's next sample, "
                    "which overcounts threads that "
                    "seldom run managed code; open the .nettrace if you have it");
    if (has_times)
        export_settle_times(export, false);
    return true;
}

bool numbered_stacks_finish(NumberedStacks *stacks, bool ok, Error *error)
{
    Export *export = &stacks->export;
    export->trace->has_stacks = export->trace->ranked->aggregated = true;
    StackWalk *walks = ok ? walk_all(stacks, error) : NULL;
    ok = walks && add_samples(stacks, walks, error);
    free(walks);
    map_free(&stacks->text_by_number);
    ARRAY_FREE(stacks->samples);
    text_free(&stacks->scratch);
    return export_finish(export, ok);
}
