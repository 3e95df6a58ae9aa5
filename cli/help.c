#include "cli/help.h"

#include <ctype.h>

enum { OPTION_WIDTH = 24 };

static void write_option(const Option *option, FILE *out)
{
    int used =
        fprintf(out, "  --%s %s", option->name, option->value_name ? option->value_name : "");
    fprintf(out, "%*s%s\n", MAX(OPTION_WIDTH + 2 - used, 1), "", option->help);
}

static void write_command(const View *view, FILE *out)
{
    fprintf(out, "usage: clrlens %s [OPTIONS] %s\n\n%s: %s.\n\n", view->command, view->arguments,
            view->title, view->purpose);
    for (size_t n = 0; view_nth_option(view, n); n++)
        write_option(view_nth_option(view, n), out);
    for (const Option *const *option = program_options; *option; option++)
        write_option(*option, out);
}

static void write_tool(const Tool *tool, FILE *out)
{
    fprintf(out, "usage: clrlens %s [OPTIONS] %s\n\n%c%s.\n\n", tool->command, tool->arguments,
            toupper((unsigned char)*tool->purpose), tool->purpose + 1);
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
            fprintf(out, "  %-10s%s\n", (*view)->command, (*view)->purpose);
    for (const Tool *const *tool = tools; *tool; tool++)
        fprintf(out, "  %-10s%s\n", (*tool)->command, (*tool)->purpose);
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
