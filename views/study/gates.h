/* A gate is a command line: a view, its options, and inputs of its own. */
#pragma once

#include "model/study/study.h"
#include "views/page/view.h"

typedef ARRAY(const char *) Paths;

/* Checks each gate's command, keys and values against the views' own tables. */
bool study_check_gates(const Study *study, Error *error);
/* Whether a study may set the option, which it may not if that would run a program. */
bool study_allows(const Option *option);
bool gate_option_takes_path(const Option *option);
/* Appends the files and folders that the gates' options name, as the study's own paths. */
void study_option_paths(const Study *study, Arena *arena, Paths *out);
/* The same with every file and folder that the study names. */
void study_named_paths(const Study *study, Arena *arena, Paths *out);

/* `cell` is NULL for all but an attribution gate, whose cells are judged by `clrlens cost`. */
Query gate_query(const Study *study, const StudyGate *gate, const StudyCell *cell);
/* The same for a gate or a cell; having no input that suits it is a failure too. */
Page *gate_page(const Workspace *workspace, const StudyGate *gate, const StudyCell *cell,
                Arena *arena, Error *error);
/* Makes the explorer show these inputs, where a gate has no others. */
void gate_choose_inputs(Query *query, const Workspace *workspace, InputRefs inputs, InputRefs base);
const char *study_cell_label(const StudyCell *cell,
                             Arena *arena); /* "variant=a, fan-out=4", or "" */
