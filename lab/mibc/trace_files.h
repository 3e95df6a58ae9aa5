/* The assemblies of a trace's modules: those given, or the files that it was recorded with. */
#pragma once

#include "lab/mibc/naming.h"
#include "loaders/clr/metadata/assemblies.h"
#include "loaders/pgo/symbols.h"

typedef enum {
    SAME_NAME,   /* another build, in which only names can be looked up */
    SAME_TOKENS, /* every traced method is under its token */
    SAME_BUILD,
} FileLikeness;

typedef struct {
    bool is_sought;
    Assembly *assembly; /* NULL when there is none */
    FileLikeness likeness;
} TracedFile;

typedef struct {
    const Profile *profile;
    NamingFiles places;
    TracedFile *files; /* one for each module of the handles */
} TraceFiles;

TraceFiles trace_files_of(const Profile *profile, NamingFiles places);
void trace_files_free(TraceFiles *files);
TracedFile trace_files_find(TraceFiles *files, uint64_t module);
