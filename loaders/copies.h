/* Tools write one result in several formats, side by side: a trace and its conversion, or a run's
 * JSON, CSV and Markdown. Only the fullest is kept, so that a run does not count twice. */
#pragma once

#include "model/workspace.h"

/* Whether a file of this format may be a lesser copy of another. */
bool copies_may_be(const char *format);
/* The file's name without what the tools add for each format, as in Orders-report-github.md or
 * a.speedscope.json. Only a file of the same stem makes another needless. */
Slice copies_stem_of(const char *path);
/* Whether one of the inputs from `first` on makes this one, which is not loaded yet, needless. */
bool copies_is_needless(const Workspace *workspace, size_t first, const Input *input);
/* Removes and frees the copies among the inputs from `first` on, which came from one PATH. */
void copies_remove(Workspace *workspace, size_t first);
/* The same for reports among all inputs, since a shell pattern names those of a run one by one. */
void copies_remove_reports(Workspace *workspace);
