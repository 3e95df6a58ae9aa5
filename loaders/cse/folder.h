/* A results folder, ours or the reference tool's, is one input and not a heap of files. */
#pragma once

#include "loaders/format.h"

/* Hidden files by which a runner and its watchers tell each other things. */
#define CSE_LOCK_FILE ".lock"
#define CSE_PAUSE_FILE ".pause"
#define CSE_ERROR_FILE "error.txt"
#define CSE_TABLE_FILE "results.csv"
enum { CSE_LARGEST_LISTING = 64 * 1024 * 1024 };

/* Tells the results where their listings are, and whether a runner is at work there. */
void cse_folder_attach(CseResults *results, const char *journal_path);
/* The process that holds the folder; 0 when none does, and -1 when it is on another machine. A
 * runner must not ask, since closing the file would give up its lock. */
long cse_folder_holder(const char *folder);
/* The first line of a benchmark's error.txt, or NULL when it has none. */
const char *cse_folder_error(const char *folder, const char *benchmark_folder, Arena *arena);

bool cse_is_reference_folder(const char *path);
/* The mean of a report's last case; NaN if that failed, or the file cannot be read. */
typedef double (*ReportedTime)(const char *path);
bool cse_load_reference_folder(const char *path, ReportedTime reported_time, Input *input,
                               Error *error);
