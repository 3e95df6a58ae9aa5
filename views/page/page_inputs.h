/* Puts the chosen inputs on a page, with their scopes and the doubts about them. */
#pragma once

#include "views/page/inputs.h"

#define INPUT_UNUSED "input.unused" /* the id of a warning */

/* Lists the input on the page, with a warning for each doubt about it. */
void page_show_input(Page *page, const Input *input, bool as_base);
/* In batch, says so if a baseline was given and the page compares nothing. */
void page_warn_of_unused_base(Page *page);
/* Chooses, shows the choice on the page, and warns if others were left out; with a gate, that is
 * an error. Without a subject, the page says `lacking`. */
bool page_choose_sides(Page *page, InputTest suits, const char *lacking, Sides *sides,
                       Error *error);
/* The scope that the query asks for. A process or thread id cannot hold for two recordings, so
 * for a baseline it applies only if it is there. */
bool page_resolve_scope(Page *page, const Input *input, bool as_base, Scope *scope, Error *error);
/* That of a benchmark's trace beside other inputs: its measured iterations, whatever is asked. */
bool page_measured_scope(Page *page, const Input *input, Scope *scope, Error *error);
/* Those that the option names. The set stays NULL when it is not given. */
bool page_open_assemblies(const Page *page, const Option *option, AssemblySet **set, Error *error);
bool page_inputs_open_assemblies(const Workspace *workspace, const Query *query,
                                 const Option *option, AssemblySet **set, Error *error);
