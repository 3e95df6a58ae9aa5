#include "cli/help.h"
#include "views/registry.h"

#include <ctype.h>

enum { LINE_WIDTH = 80, COMMAND_COLUMN = 14, OPTION_COLUMN = 26, USAGE_COLUMN = 7 };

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

static void write_usage(const char *command, const char *arguments, const char *purpose, FILE *out)
{
    Text text = {0};
    text_printf(&text, "clrlens %s [OPTIONS]%s%s", command, *arguments ? " " : "", arguments);
    write_entry("usage:", USAGE_COLUMN, text_str(&text), out);
    fputc('\n', out);
    text_clear(&text);
    text_printf(&text, "%c%s.", toupper((unsigned char)*purpose), purpose + 1);
    write_entry("", 0, text_str(&text), out);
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
          "Explores .NET performance evidence. The explorer takes every command's options;\n"
          "with no terminal, or with --format, it prints the overview.\n\n",
          out);
    for (const View *const *view = views; *view; view++)
        if (!tool_named((*view)->command))
            write_listed((*view)->command, (*view)->purpose, out);
    for (const Tool *const *tool = tools; *tool; tool++)
        write_listed((*tool)->command, (*tool)->purpose, out);
    fputs("\n`clrlens COMMAND --help` lists a command's options; --version gives the version.\n",
          out);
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
