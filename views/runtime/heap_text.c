#include <math.h>

#include "model/core/number.h"
#include "views/runtime/heap.h"

enum { STEPS_AT_EACH_END = 12 };

void heap_add_short_name(const HeapState *state, NameId name, Text *out)
{
    Slice text = names_slice(state->trace->names, name);
    if (slice_starts(text, "["))
        text_add_slice(out, text);
    else
        method_name_spell_type(out, text);
}

void heap_add_root(const HeapState *state, const HeapRoot *root, Text *out)
{
    text_printf(out, "%s%s%s", root_kind_name(root->kind), root->field ? " " : "",
                trace_text(state->trace, root->field));
}

void heap_add_path(const HeapState *state, const HeapPath *path, bool for_people, Text *out)
{
    const char *arrow = for_people ? " › " : " > ";
    PathSteps steps = {0};
    heap_path_steps(state->dump, path, &steps);
    heap_add_root(state, &state->dump->roots.items[path->root], out);
    for (size_t i = steps.count; i-- > 0;) {
        text_add(out, arrow);
        if (steps.count - i > STEPS_AT_EACH_END && i > STEPS_AT_EACH_END) {
            text_printf(out, "(%zu more)", i + 1 - STEPS_AT_EACH_END);
            i = STEPS_AT_EACH_END;
            continue;
        }
        NameId name = state->dump->types.items[steps.items[i].type].name;
        if (for_people)
            heap_add_short_name(state, name, out);
        else
            text_add(out, trace_text(state->trace, name));
        if (steps.items[i].repeats > 1)
            text_printf(out, " (%u in a row)", steps.items[i].repeats);
    }
    ARRAY_FREE(steps);
}

void heap_add_change(Text *out, double change, bool of_bytes)
{
    text_add(out, change > 0 ? "+" : change < 0 ? "-" : "");
    text_add(out, (of_bytes && change != 0 ? show_bytes : show_count)(fabs(change)).text);
}
