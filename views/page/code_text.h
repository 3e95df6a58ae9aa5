/* How every view shows methods and kinds of code. */
#pragma once

#include "model/trace/trace.h"
#include "views/page/lines.h"

/* The full name, with the namespace left out of its brief form. */
Cell code_method_cell(const Trace *trace, const Method *method);
Tone code_kind_tone(CodeKind kind);
CodeKind
code_kind_with_most(const double by_kind[CODE_KIND_COUNT]); /* CODE_UNKNOWN if none has any */

/* Extends the last line with a bar of weights by kind of code, and a legend of the largest parts.
 */
void code_add_tiers(Lines *lines, const double by_kind[CODE_KIND_COUNT], double whole,
                    int bar_width);
/* Adds two lines: in what share of the samples the running method is unknown, and why. */
void code_add_unplaced(Lines *lines, const Trace *trace, double share);
/* "entry point, rundown" */
void code_describe_evidence(unsigned evidence, Text *out);
bool code_knows_tiers(const Trace *trace);
