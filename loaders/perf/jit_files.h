/* The names of code that was made at run time: perf-PID.map and jit-PID.dump. */
#pragma once

#include "loaders/clr/code_map.h"
#include "loaders/format.h"

typedef struct {
    CodeMap code; /* a range's process is its pid, and its version an id in `texts` */
    Names *texts;
    bool times_agree; /* the samples are on the clock of a jitdump */
    bool lists_r2r_code;
    Map wanted; /* pids that have samples */
    Map found;  /* pid and kind of file */
} JitFiles;

/* Looks in the input's archive, beside it, in the folders of --symbols, and where the runtime wrote
 * them. */
void jit_files_find(JitFiles *files, const Loading *loading, bool is_of_this_machine);
/* Reads one at a place that the recording gives, if it is of a wanted pid and none was found. */
void jit_files_try(JitFiles *files, const char *path);
void jit_files_free(JitFiles *files);
