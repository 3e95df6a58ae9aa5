#include "views/page/inputs.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "views/page/options.h"

bool input_has_trace(const Input *input)
{
    return input->trace != NULL;
}

bool input_has_report(const Input *input)
{
    return input->bench != NULL;
}

bool input_has_profile(const Input *input)
{
    return input->profile != NULL;
}

bool input_has_search(const Input *input)
{
    return input->cse != NULL;
}

bool input_is_symbol_file(const Input *input)
{
    return input->symbols != NULL;
}

bool inputs_any(const Workspace *workspace, InputTest test)
{
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (test(workspace->inputs.items[i]))
            return true;
    return false;
}

static Slice long_name(const Input *input)
{
    return slice_of(input->shares_path ? input->name : input->path);
}

const char *input_short_name(const Input *input)
{
    return slice_file_name(long_name(input)).data;
}

/* From the start of the folder above `tail`, which is an end of the name. */
static Slice with_folder(Slice name, Slice tail)
{
    return slice_of(slice_file_name(slice_until(name, name.len - tail.len - 1)).data);
}

const char *input_distinct_name(const Workspace *workspace, const Input *input)
{
    Slice name = long_name(input);
    Slice shortest = slice_file_name(name);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        Slice other = long_name(workspace->inputs.items[i]);
        if (!slice_equal(slice_file_name(other), slice_file_name(name)) || slice_equal(other, name))
            continue;
        while (shortest.len < name.len && slice_ends(other, shortest.data))
            shortest = with_folder(name, shortest);
    }
    return shortest.data;
}

const Input *input_named(const Workspace *workspace, const char *name, Error *error)
{
    uint64_t number = 0;
    const Input *partial = NULL;
    size_t partial_count = 0;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (strcmp(input->name, name) == 0)
            return input;
        if (pattern_matches(name, slice_of(input->name))) {
            partial = input;
            partial_count++;
        }
    }
    if (parse_whole(name, &number) && number >= 1 && number <= workspace->inputs.count)
        return workspace->inputs.items[number - 1];
    if (partial_count == 1)
        return partial;
    error_set(error, "%s input is named '%.400s'; `clrlens info` lists them with their numbers",
              partial_count ? "more than one" : "no", name);
    return NULL;
}

bool inputs_last_named(const Workspace *workspace, const Query *query, const Option *option,
                       InputTest suits, const Input **chosen, Error *error)
{
    const char *name = NULL;
    for (size_t n = 0; (name = query_nth(query, option, n)); n++) {
        const Input *input = input_named(workspace, name, error);
        if (!input)
            return false;
        if (suits(input))
            *chosen = input;
    }
    return true;
}

size_t inputs_count_side(const Workspace *workspace, InputTest suits, bool is_base,
                         const Input *except, const Input **first)
{
    size_t count = 0;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (suits(input) && input->is_base == is_base && input != except && count++ == 0 && first &&
            !*first)
            *first = input;
    }
    return count;
}

bool inputs_choose_sides(const Workspace *workspace, const Query *query, InputTest suits,
                         Sides *sides, Error *error)
{
    *sides = (Sides){0};
    if (!inputs_last_named(workspace, query, &OPTION_SUBJECT, suits, &sides->subject, error) ||
        !inputs_last_named(workspace, query, &OPTION_BASELINE, suits, &sides->baseline, error))
        return false;
    inputs_count_side(workspace, suits, false, sides->baseline, &sides->subject);
    inputs_count_side(workspace, suits, false, NULL, &sides->subject);
    inputs_count_side(workspace, suits, true, sides->subject, &sides->baseline);
    if (sides->baseline == sides->subject)
        sides->baseline = NULL;
    return true;
}

bool input_list_has(const InputList *inputs, const Input *input)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i] == input)
            return true;
    return false;
}

bool inputs_choose_replicates(const Workspace *workspace, const Query *query, InputTest suits,
                              InputList *subjects, InputList *bases, Error *error)
{
    InputList *sides[] = {subjects, bases};
    for (int is_base = 0; is_base < 2; is_base++) {
        const char *name = NULL;
        const Option *option = is_base ? &OPTION_BASELINE : &OPTION_SUBJECT;
        for (size_t n = 0; (name = query_nth(query, option, n)); n++) {
            const Input *input = input_named(workspace, name, error);
            if (!input)
                return false;
            if (suits(input) && !input_list_has(subjects, input) && !input_list_has(bases, input))
                ARRAY_PUSH(*sides[is_base], input);
        }
    }
    for (int is_base = 0; is_base < 2; is_base++) {
        bool is_named = sides[is_base]->count > 0;
        for (size_t i = 0; !is_named && i < workspace->inputs.count; i++) {
            const Input *input = workspace->inputs.items[i];
            if (suits(input) && input->is_base == is_base &&
                !input_list_has(sides[!is_base], input))
                ARRAY_PUSH(*sides[is_base], input);
        }
    }
    return true;
}

ScopeRequest input_scope_request(const Query *query, const Input *input)
{
    ScopeRequest request = {
        .process = query_text(query, &OPTION_PROCESS),
        .thread = query_text(query, &OPTION_THREAD),
        .interval = query_text(query, &OPTION_INTERVAL),
        .from = query_has(query, &OPTION_FROM) ? (int64_t)query_number(query, &OPTION_FROM, 0)
                                               : TIME_UNKNOWN,
        .to =
            query_has(query, &OPTION_TO) ? (int64_t)query_number(query, &OPTION_TO, 0) : TIME_NEVER,
    };
    return input && input->scope ? scope_request_merge(request, input->scope) : request;
}
