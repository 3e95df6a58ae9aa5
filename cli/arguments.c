#include "cli/arguments.h"

#include <string.h>
#include <unistd.h>

#include "model/core/suggest.h"
#include "views/pgo/view.h"
#include "views/registry.h"

static const Option base_option = {"base", VALUE_TEXT, "PATH",
                                   "the baseline: an older input to compare with", .repeats = true};
static const Option format_option = {
    "format", VALUE_CHOICE, "FORMAT",
    "text, json, csv, md; for cost: folded, speedscope, pprof; for pgo: mibc",
    .choices = WRITER_CHOICES "|mibc"};
static const Option output_option = {"output", VALUE_TEXT, "FILE",
                                     .help = "write the result to this file; also -o"};
static const Option symbols_option = {
    "symbols", VALUE_TEXT, "DIR", "where PDBs, binaries and generated source are", .repeats = true};
const Option *const program_options[] = {&base_option, &symbols_option, &format_option,
                                         &output_option, NULL};

bool arguments_take_options_of(const Arguments *arguments, const View *view)
{
    return !arguments->tool &&
           (!arguments->view || arguments->view == views[0] || arguments->view == view);
}

static const Option *find_option(const Arguments *arguments, const char *name)
{
    const Option *option = arguments->tool ? tool_option(arguments->tool, name) : NULL;
    for (const Option *const *own = program_options; *own; own++)
        option = strcmp(name, (*own)->name) == 0 ? *own : option;
    for (const View *const *view = views; *view && !option; view++)
        if (arguments_take_options_of(arguments, *view))
            option = view_option(*view, name);
    return option;
}

static bool refuse_option(const Arguments *arguments, const char *name, Error *error)
{
    const char *command = arguments->tool   ? arguments->tool->command
                          : arguments->view ? arguments->view->command
                                            : "";
    Suggestion suggestion = suggestion_for(name);
    for (const Option *const *own = program_options; *own; own++)
        suggestion_consider(&suggestion, (*own)->name);
    for (size_t n = 0; arguments->tool && arguments->tool->options[n]; n++)
        suggestion_consider(&suggestion, arguments->tool->options[n]->name);
    for (const View *const *view = views; *view; view++) {
        if (view_option(*view, name))
            return error_set(error, "--%s is an option of `clrlens %s`, not of `clrlens %s`", name,
                             (*view)->command, command);
        for (size_t n = 0; arguments_take_options_of(arguments, *view) && view_nth_option(*view, n);
             n++)
            suggestion_consider(&suggestion, view_nth_option(*view, n)->name);
    }
    if (suggestion.best)
        return error_set(error, "unknown option --%.200s; did you mean --%s?", name,
                         suggestion.best);
    return error_set(error, "unknown option --%.200s; see `clrlens %s%s--help`", name, command,
                     *command ? " " : "");
}

/* Two views may give one name different choices, so it is enough that one of them accepts it. One
 * that takes any text under that name would accept every mistake, so it is passed over. */
static bool apply_to_views(Arguments *arguments, const Option *first, const char *value,
                           Error *error)
{
    const char *name = first->name;
    bool accepted = false;
    for (const View *const *view = views; *view; view++) {
        const Option *option =
            arguments_take_options_of(arguments, *view) ? view_option(*view, name) : NULL;
        bool meant_for_panes = *view == views[0] && !arguments->view && option == &OPTION_FILTER;
        if (!option || meant_for_panes ||
            (first->kind == VALUE_CHOICE && option->kind == VALUE_TEXT) ||
            !option_check(option, value, error))
            continue;
        arguments->query.command = (*view)->command;
        query_set(&arguments->query, option, value);
        accepted = true;
    }
    return accepted;
}

static bool apply(Arguments *arguments, const Option *option, const char *value, Error *error)
{
    bool of_program = option == &base_option || option == &symbols_option ||
                      option == &format_option || option == &output_option;
    if (!of_program && !arguments->tool)
        return apply_to_views(arguments, option, value, error);
    if (!option_check(option, value, error))
        return false;
    if (!of_program)
        query_set(&arguments->query, option, value);
    else if (option == &base_option)
        ARRAY_PUSH(arguments->paths, (Argument){value, true});
    else if (option == &symbols_option)
        ARRAY_PUSH(arguments->symbol_places, value);
    else if (option == &output_option)
        arguments->output = value;
    else
        arguments->writer = writer_named(value);
    return true;
}

/* Reads the option at `*at`, and moves past its value if that is the next word. */
static bool parse_option(Arguments *arguments, char ***at, Error *error)
{
    const char *word = strcmp(**at, "-o") == 0 ? "--output" : **at;
    if (word[1] != '-')
        return error_set(
            error, "unknown option %.200s; options are long, as in --top 5; see `clrlens --help`",
            word);
    const char *equals = strchr(word, '=');
    char *name = xstrndup(word + 2, equals ? (size_t)(equals - word) - 2 : strlen(word + 2));
    const Option *option = find_option(arguments, name);
    if (!option)
        refuse_option(arguments, name, error);
    free(name);
    if (!option)
        return false;
    const char *value = equals ? equals + 1 : option->kind == VALUE_NONE ? "" : *++*at;
    if (!value)
        return error_set(error, "--%s needs a value: --%s %s", option->name, option->name,
                         option->value_name);
    return apply(arguments, option, value, error);
}

bool arguments_open_explorer(const Arguments *arguments)
{
    const char *term = getenv("TERM");
    return !arguments->view && !arguments->writer && !arguments->output && isatty(STDOUT_FILENO) &&
           term && *term && strcmp(term, "dumb") != 0;
}

/* As the PAT of `clrlens method PAT PATH`. */
static bool take_first_word(Arguments *arguments, Error *error)
{
    const Option *option = arguments->view ? arguments->view->first_word : NULL;
    for (size_t i = 0; option && i < arguments->paths.count; i++) {
        Argument *word = &arguments->paths.items[i];
        if (word->is_base || query_has(&arguments->query, option))
            continue;
        if (!option_check(option, word->path, error))
            return false;
        query_set(&arguments->query, option, word->path);
        memmove(word, word + 1, (--arguments->paths.count - i) * sizeof *word);
    }
    return true;
}

static bool check_paths(const Arguments *arguments, Error *error)
{
    size_t subjects = 0;
    size_t from_stdin = 0;
    for (size_t i = 0; i < arguments->paths.count; i++) {
        subjects += !arguments->paths.items[i].is_base;
        from_stdin += strcmp(arguments->paths.items[i].path, "-") == 0;
    }
    /* With nothing to open, the explorer offers the running processes. */
    if (!arguments->paths.count && !arguments->query.settings.count && isatty(STDIN_FILENO) &&
        arguments_open_explorer(arguments))
        return true;
    if (from_stdin > 1)
        return error_set(error, "standard input can be read only once; save it to a file");
    if (!subjects && arguments->view == &pgo_view && query_has(&arguments->query, &OPTION_PIN))
        return true;
    if (!subjects && arguments->view)
        return error_set(error, "no input; usage: clrlens %s [OPTIONS] %s",
                         arguments->view->command, arguments->view->arguments);
    return subjects ||
           error_set(error, "no input; give a file or a folder, or see `clrlens --help`");
}

bool arguments_parse(Arguments *arguments, int argc, char **argv, Error *error)
{
    *arguments = (Arguments){0};
    char **at = argv + 1;
    if (argc > 1 && strcmp(*at, "help") == 0) {
        arguments->wants_help = true;
        at++;
    }
    if (argc > 1 && *at &&
        ((arguments->tool = tool_named(*at)) || (arguments->view = registry_view(*at))))
        arguments->query.command = *at++;
    for (bool only_paths = false; argc > 1 && *at && !arguments->program; at++) {
        if (only_paths || (*at)[0] != '-' || !(*at)[1])
            ARRAY_PUSH(arguments->paths, (Argument){*at, false});
        else if (strcmp(*at, "--") == 0 && arguments->tool)
            arguments->program = at + 1;
        else if (strcmp(*at, "--") == 0)
            only_paths = true;
        else if (strcmp(*at, "--help") == 0 || strcmp(*at, "-h") == 0)
            arguments->wants_help = true;
        else if (strcmp(*at, "--version") == 0)
            arguments->wants_version = true;
        else if (!parse_option(arguments, &at, error))
            return false;
    }
    if (arguments->tool)
        return true;
    arguments->query.command = (arguments->view ? arguments->view : views[0])->command;
    /* Stacks are exported from the tree, in which --filter keeps whole stacks. */
    const Option *tree = arguments->view ? view_option(arguments->view, "tree") : NULL;
    if (tree && arguments->writer && arguments->writer->exports_stacks)
        query_set(&arguments->query, tree, "");
    return arguments->wants_help || arguments->wants_version ||
           (take_first_word(arguments, error) && check_paths(arguments, error));
}

void arguments_free(Arguments *arguments)
{
    ARRAY_FREE(arguments->paths);
    ARRAY_FREE(arguments->symbol_places);
    arena_free(&arguments->arena);
    query_free(&arguments->query);
}
