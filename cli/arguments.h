#pragma once

#include "cli/tools.h"
#include "views/output/writer.h"
#include "views/page/view.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_INCONCLUSIVE = 3 };

struct Arguments {
    const View *view; /* at most one of these two is set, by the subcommand */
    const Tool *tool;
    char **program; /* a tool's words after --, ending with NULL; or NULL */
    ARRAY(Argument) paths;
    ARRAY(const char *) symbol_places;
    Arena arena; /* holds the paths that the explorer adds */
    Query query;
    const Writer *writer; /* NULL without --format */
    const char *output;   /* NULL without --output */
    bool wants_help, wants_version;
};

/* The options that belong to no view; ends with NULL. */
extern const Option *const program_options[];

/* Borrows argv. Free the result even on failure. */
bool arguments_parse(Arguments *arguments, int argc, char **argv, Error *error);
/* Without a subcommand, and for the overview, the options of every view are taken. */
bool arguments_take_options_of(const Arguments *arguments, const View *view);
bool arguments_open_explorer(const Arguments *arguments); /* which takes a screen too */
void arguments_free(Arguments *arguments);
