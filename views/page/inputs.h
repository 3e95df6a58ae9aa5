/* Which inputs a page shows. Several are never pooled silently. */
#pragma once

#include "model/trace/scope.h"
#include "views/page/page.h"

#define INPUT_UNUSED "input.unused" /* the id of a warning */

typedef bool (*InputTest)(const Input *input);

typedef struct {
    const Input *subject;  /* NULL when no input suits */
    const Input *baseline; /* NULL when there is none */
} Sides;

bool input_has_trace(const Input *input);
bool input_has_search(const Input *input);
bool input_is_symbol_file(const Input *input);
bool inputs_any(const Workspace *workspace, InputTest test);
const char *input_short_name(const Input *input);
/* The same, with as many of its folders as tell it from the other inputs. */
const char *input_distinct_name(const Workspace *workspace, const Input *input);
/* By whole name, number from 1, or a part of only one name. NULL on failure. */
const Input *input_named(const Workspace *workspace, const char *name, Error *error);

/* What --subject and --baseline choose among the inputs that suit; by default, the first of each
 * side. */
bool inputs_choose_sides(const Workspace *workspace, const Query *query, InputTest suits,
                         Sides *sides, Error *error);
/* For a view that pools: a side that no option names has all the inputs that were given for it. */
bool inputs_choose_replicates(const Workspace *workspace, const Query *query, InputTest suits,
                              InputList *subjects, InputList *bases, Error *error);
bool input_list_has(const InputList *inputs, const Input *input);
/* Chooses, shows the choice on the page, and warns if others were left out; with a gate, that is
 * an error. Without a subject, the page says `lacking`. */
bool page_choose_sides(Page *page, InputTest suits, const char *lacking, Sides *sides,
                       Error *error);
/* In batch, says so if a baseline was given and the page compares nothing. */
void page_warn_of_unused_base(Page *page);
/* Lists the input on the page, with a warning for each doubt about it. */
void page_show_input(Page *page, const Input *input, bool as_base);

/* What the query asks for; where it is silent, what the input, which may be NULL, sets. */
ScopeRequest input_scope_request(const Query *query, const Input *input);
/* The scope that the query asks for. A process or thread id cannot hold for two recordings, so
 * for a baseline it applies only if it is there. */
bool page_resolve_scope(Page *page, const Input *input, bool as_base, Scope *scope, Error *error);
/* That of a benchmark's trace beside other inputs: its measured iterations, whatever is asked. */
bool page_measured_scope(Page *page, const Input *input, Scope *scope, Error *error);
/* Those that the option names. The set stays NULL when it is not given. */
bool page_open_assemblies(const Page *page, const Option *option, AssemblySet **set, Error *error);
void input_describe_process(const Trace *trace, uint32_t process, Text *out); /* game (40) */
void input_describe_thread(const Trace *trace, uint32_t thread, Text *out);
void input_describe_processes(const Trace *trace, const Scope *scope, Text *out);
void input_describe_process_runtime(const Trace *trace, uint32_t process, Text *out);
/* Appends ".NET 10.0.12 Linux x64", or what is known of it. */
void input_describe_runtime(const Trace *trace, Text *out);
