#include "cli/help.h"
#include "views/registry.h"

#include <ctype.h>
#include <string.h>

enum { LINE_WIDTH = 80, COMMAND_COLUMN = 14, OPTION_COLUMN = 26, USAGE_COLUMN = 7 };

typedef struct {
    const char *command;
    const char *examples[3]; /* what follows the command */
    const char *task;        /* of this command and those after it */
} CommandHelp;

static const CommandHelp commands[] = {
    {"overview", {"app.nettrace", "app.nettrace --detail --from 1s --to 3s"}, "Find what is slow"},
    {"cost",
     {"app.nettrace --mine", "app.nettrace --measure alloc --group label",
      "new.nettrace --base old.nettrace --tree"},
     NULL},
    {"requests",
     {"app.nettrace --group route", "app.nettrace --route /search --max-p99 50ms"},
     NULL},
    {"gc", {"app.nettrace --group trigger", "app.nettrace --max-pause 50ms"}, NULL},
    {"heap", {"app.gcdump --top 10", "after.nettrace --base before.nettrace --detail"}, NULL},
    {"counters", {"counters.nettrace", "counters.nettrace --filter threadpool"}, NULL},
    {"events", {"app.nettrace", "app.nettrace --filter Exception"}, NULL},
    {"method",
     {"Orders.Total app.nettrace", "Orders.Total new.nettrace --base old.nettrace"},
     NULL},
    {"explain",
     {"new.nettrace --base old.nettrace", "traces/new --base traces/old"},
     "Compare two builds"},
    {"bench",
     {"after/ --base before/", "after/ --base before/ --format md -o comment.md",
      "reports/ --history"},
     NULL},
    {"ps", {"", "--format json"}, "Record"},
    {"collect",
     {"-o app.nettrace --pid 4242 --duration 30s", "-o app.nettrace -- dotnet app.dll",
      "-o heap.nettrace --name App --profile gcdump"},
     NULL},
    {"info", {"app.nettrace", "traces/ --format json"}, NULL},
    {"coverage",
     {"app.nettrace --assemblies publish/ --group reason",
      "app.nettrace --require-r2r MyApp.Parser"},
     "See what the JIT did"},
    {"pgo",
     {"new.mibc --base old.mibc", "app.mibc --assemblies bin/ --max-stale 5",
      "pgo.nettrace --format mibc -o out.mibc"},
     NULL},
    {"harness", {"plan.json -o results", "results"}, NULL},
    {"experiment", {"plan.json -o results --detach", "results --stop"}, NULL},
    {"cse", {"results", "results --benchmark Tiles --diff best"}, NULL},
    {"native",
     {"game.etl --symbols Build/ --mechanisms", "game.etl --symbols Build/ --function Battle.Tick"},
     "Look at native code and the processor"},
    {"symbols", {"game.etl --missing", "GameAssembly.pdb"}, NULL},
    {"hardware", {"perf.data", "perf.data --by interval"}, NULL},
    {"check", {"study.json", "study.bundle"}, "Keep the evidence"},
    {"bundle", {"study.json -o study.bundle", "study.json -o study.bundle --format json"}, NULL},
    {"tour", {"", "~/clrlens/samples"}, "Learn"},
};

/* Writes the text after `lead`, from `column` on, and breaks it at blanks to fit a terminal. */
static void write_entry(const char *lead, int column, const char *text, FILE *out)
{
    int used = fprintf(out, "%s", lead);
    if (column && used >= column) {
        fputc('\n', out);
        used = 0;
    }
    for (Slice rest = slice_of(text); rest.len; used = 0) {
        Slice piece = slice_until(rest, MIN(rest.len, (size_t)(LINE_WIDTH - column)));
        if (piece.len < rest.len && rest.data[piece.len] != ' ')
            piece = slice_until(piece, slice_find_last(piece, ' '));
        fprintf(out, "%*s%.*s\n", column - used, "", (int)piece.len, piece.data);
        rest = slice_from(rest, piece.len + 1);
    }
}

static void write_option(const Option *option, FILE *out)
{
    char lead[LINE_WIDTH];
    snprintf(lead, sizeof lead, "  --%s%s%s", option->name, option->value_name ? " " : "",
             option->value_name ? option->value_name : "");
    write_entry(lead, OPTION_COLUMN, option->help, out);
}

static void write_listed(const char *command, const char *purpose, FILE *out)
{
    char lead[LINE_WIDTH];
    snprintf(lead, sizeof lead, "  %s", command);
    write_entry(lead, COMMAND_COLUMN, purpose, out);
}

static void write_examples(const CommandHelp *help, FILE *out)
{
    fputs("Examples:\n", out);
    for (size_t i = 0; i < COUNT_OF(help->examples) && help->examples[i]; i++)
        fprintf(out, "  clrlens %s%s%s\n", help->command, *help->examples[i] ? " " : "",
                help->examples[i]);
    fputc('\n', out);
}

static void write_usage(const char *command, const char *arguments, const char *purpose, FILE *out)
{
    Text text = {0};
    text_printf(&text, "%c%s.", toupper((unsigned char)*purpose), purpose + 1);
    write_entry("", 0, text_str(&text), out);
    fputc('\n', out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].command, command) == 0)
            write_examples(&commands[i], out);
    text_clear(&text);
    text_printf(&text, "clrlens %s [OPTIONS]%s%s", command, *arguments ? " " : "", arguments);
    write_entry("usage:", USAGE_COLUMN, text_str(&text), out);
    fputc('\n', out);
    text_free(&text);
}

static void write_command(const View *view, FILE *out)
{
    write_usage(view->command, view->arguments, view->purpose, out);
    for (size_t n = 0; view_nth_option(view, n); n++)
        write_option(view_nth_option(view, n), out);
    for (const Option *const *option = program_options; *option; option++)
        write_option(*option, out);
}

static void write_tool(const Tool *tool, FILE *out)
{
    write_usage(tool->command, tool->arguments, tool->purpose, out);
    for (const Option *const *option = tool->options; *option; option++)
        write_option(*option, out);
}

static void write_program(FILE *out)
{
    fputs("usage: clrlens [OPTIONS] PATH...          the explorer; press ? for its keys\n"
          "       clrlens                            pick a running process, and capture it\n"
          "       clrlens COMMAND [OPTIONS] PATH...  the same answers, for a script\n\n"
          "Says where a .NET program's time and memory go, and why that changed. The\n"
          "explorer takes every command's options; with no terminal, or with --format, it\n"
          "prints the overview.\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *command = commands[i].command;
        const Tool *tool = tool_named(command);
        if (commands[i].task)
            fprintf(out, "\n%s:\n", commands[i].task);
        write_listed(command, tool ? tool->purpose : registry_view(command)->purpose, out);
    }
    fputs("\n`clrlens COMMAND --help` gives examples and options; --version, the version.\n", out);
}

void help_write(const Arguments *arguments, FILE *out)
{
    if (arguments->tool)
        write_tool(arguments->tool, out);
    else if (arguments->view)
        write_command(arguments->view, out);
    else
        write_program(out);
    fputs("\nA PATH is a file, a folder, an archive or -. A PAT is part of a name, in either\n"
          "case, with * as a wildcard. A PCT is 3 or 3%.\n"
          "Exit codes: 0 pass or nothing asked, 1 fail, 2 bad usage or input,\n"
          "3 inconclusive. `man clrlens` has the rest.\n",
          out);
}
