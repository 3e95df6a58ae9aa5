/* Names inputs, and chooses among them. Several are never pooled silently. */
#pragma once

#include "model/trace/describe.h"
#include "views/page/page.h"

typedef bool (*InputTest)(const Input *input);

typedef struct {
    const Input *subject;  /* NULL when no input suits */
    const Input *baseline; /* NULL when there is none */
} Sides;

bool input_has_trace(const Input *input);
bool input_has_report(const Input *input);
bool input_has_profile(const Input *input);
bool input_has_search(const Input *input);
bool input_is_symbol_file(const Input *input);
bool inputs_any(const Workspace *workspace, InputTest test);
const char *input_short_name(const Input *input);
/* The same, with as many of its folders as tell it from the other inputs. */
const char *input_distinct_name(const Workspace *workspace, const Input *input);
/* By whole name, number from 1, or a part of only one name. NULL on failure. */
const Input *input_named(const Workspace *workspace, const char *name, Error *error);

/* The last one that the option names and that suits, so that each pane can have a choice of its
 * own kind. `*chosen` stays as it is when there is none. */
bool inputs_last_named(const Workspace *workspace, const Query *query, const Option *option,
                       InputTest suits, const Input **chosen, Error *error);
/* Those of one side that suit. The first goes into `*first`, if that is given and still NULL. */
size_t inputs_count_side(const Workspace *workspace, InputTest suits, bool is_base,
                         const Input *except, const Input **first);
/* What --subject and --baseline choose among the inputs that suit; by default, the first of each
 * side. */
bool inputs_choose_sides(const Workspace *workspace, const Query *query, InputTest suits,
                         Sides *sides, Error *error);
/* For a view that pools: a side that no option names has all the inputs that were given for it. */
bool inputs_choose_replicates(const Workspace *workspace, const Query *query, InputTest suits,
                              InputList *subjects, InputList *bases, Error *error);
bool input_list_has(const InputList *inputs, const Input *input);

/* What the query asks for; where it is silent, what the input, which may be NULL, sets. */
ScopeRequest input_scope_request(const Query *query, const Input *input);
