/* A tool is a command that runs or talks to programs, where a view only reads files. */
#pragma once

#include "views/page/query.h"

typedef struct Arguments Arguments;

typedef struct {
    const char *command;
    const char *arguments;                  /* for the usage line */
    const char *purpose;                    /* one line */
    const Option *const *options;           /* ends with NULL */
    int (*run)(const Arguments *arguments); /* returns the exit code */
    const char *output_format;              /* of the file that -o names, if not that of --format */
    bool never_replaces; /* -o names a folder or a new file, which the tool checks itself */
} Tool;

/* It has no `run`: it parses command lines itself, so main starts it. */
extern const Tool tour_tool;
extern const Tool *const tools[]; /* ends with NULL */

const Tool *tool_named(const char *command);                   /* NULL when absent */
const Option *tool_option(const Tool *tool, const char *name); /* NULL when absent */
