/* One libFuzzer program holds every target. tests/fuzz/targets.py sets each up and runs it. */
#pragma once

#include "cli/arguments.h"

/* A parser that takes no file of the fuzzer's. */
typedef struct {
    const char *name;
    void (*parse)(Slice bytes);
} Parser;

extern const Parser parsers[]; /* ends with a zeroed one */

void parse_workload_output(Slice bytes);
void parse_tool_output(Slice bytes);
void parse_page_request(Slice bytes);
void parse_console_log(Slice bytes);

void write_input(Slice bytes); /* to the file that --file names */
/* Reports a broken promise as a finding. */
void require(bool holds, const char *promise);
/* The same numbers for the same input, so that a finding can be repeated. */
size_t choose(uint64_t *state, size_t count);

/* What the words after --with open. It is loaded once, for the targets that do not change it. */
const Workspace *fixed_workspace(void);
/* Loads those words afresh, and exercises the views. */
void exercise_command_line(uint64_t state);
/* Builds the page, writes it, checks what was written, and follows a row and a key from it. */
void exercise_page(const Workspace *workspace, const Query *start, uint64_t *state);
/* The same for every view, with a few of its options. */
void exercise_views(const Workspace *workspace, const Query *given, uint64_t *state);
void exercise_mibc(const Workspace *workspace, const Query *given);
