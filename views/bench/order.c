/* The order of reports that have no dates. A folder or a glob lists build10 before build9. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strverscmp */
#include <ctype.h>
#include <string.h>

#include "model/core/sort.h"
#include "views/bench/state.h"

#define DIGITS "0123456789"
/* So many arguments are in alphabetical order because a shell sorted them, not by chance. */
enum { FEWEST_FOR_GLOB = 4 };

static int by_natural_name(const void *context, uint32_t a, uint32_t b)
{
    const Input *const *inputs = context;
    return strverscmp(inputs[a]->name, inputs[b]->name);
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The path on the command line that brought the input in. */
static const char *argument_of(const Workspace *workspace, const Input *input)
{
    for (size_t i = 0; i < workspace->arguments.count; i++) {
        Argument argument = workspace->arguments.items[i];
        Slice rest = slice_of(input->path);
        if (argument.is_base == input->is_base && slice_take_prefix(&rest, argument.path) &&
            (!rest.len || slice_starts(rest, "/") || slice_ends(slice_of(argument.path), "/")))
            return argument.path;
    }
    return input->path;
}

/* A shell sorts by bytes or by the user's language, which passes over case and punctuation. */
static bool is_alphabetical(const char *a, const char *b)
{
    if (strcmp(a, b) <= 0)
        return true;
    for (;; a++, b++) {
        while (ispunct((unsigned char)*a))
            a++;
        while (ispunct((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return tolower((unsigned char)*a) <= tolower((unsigned char)*b);
    }
}

void bench_order_reports(const Workspace *workspace, InputList *inputs)
{
    size_t count = inputs->count;
    const char **arguments = xmalloc(count, sizeof *arguments);
    const Input **given = xmalloc(count, sizeof *given);
    uint32_t *order = xmalloc(count, sizeof *order);
    size_t argument_count = 0;
    bool all_alphabetical = true;
    for (uint32_t i = 0; i < count; i++) {
        given[i] = inputs->items[i];
        arguments[i] = argument_of(workspace, given[i]);
        order[i] = i;
        argument_count += !i || arguments[i - 1] != arguments[i];
        all_alphabetical &= !i || is_alphabetical(arguments[i - 1], arguments[i]);
    }
    bool is_glob = all_alphabetical && argument_count >= FEWEST_FOR_GLOB;
    for (size_t start = 0, end = 1; end <= count; end++) {
        if (end < count &&
            (is_glob || (differ_only_in_numbers(arguments[end - 1], arguments[end]) &&
                         is_alphabetical(arguments[end - 1], arguments[end]))))
            continue;
        sort_ids(order + start, end - start, by_natural_name, given);
        start = end;
    }
    for (size_t i = 0; i < count; i++)
        inputs->items[i] = given[order[i]];
    free(order);
    free(given);
    free(arguments);
}
