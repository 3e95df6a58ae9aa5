/* Adds parts to the page, with the inputs that they are from. */
#include <math.h>

#include "model/bench/traces.h"
#include "views/method/state.h"
#include "views/page/benchmark_choice.h"
#include "views/page/page_inputs.h"

bool method_is_baseline(const Page *page, const Input *input)
{
    Error unused;
    const char *name = NULL;
    for (size_t n = 0; (name = query_nth(&page->query, &OPTION_BASELINE, n)); n++) {
        const Input *named = input_named(page->workspace, name, &unused);
        if (named == input || (named && named->bench && bench_is_profiled_in(input) &&
                               benchmark_of_trace(page->workspace, input).input == named))
            return true;
    }
    return input->is_base;
}

void method_show_input(Page *page, const Input *input)
{
    page_show_input(page, input, method_is_baseline(page, input));
}

Part *method_add_part(Page *page, const MethodTarget *target, const char *key, const Input *input,
                      const char *format, ...)
{
    MethodState *state = page->state;
    va_list args;
    va_start(args, format);
    Part part = {key,          target,           input, arena_vprintf(&page->arena, format, args),
                 .share = NAN, .self_share = NAN};
    va_end(args);
    if (input)
        method_show_input(page, input);
    ARRAY_PUSH(state->parts, part);
    return &ARRAY_LAST(state->parts);
}
