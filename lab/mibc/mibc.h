/* Writes profiles as one .mibc file, which is what crossgen2 takes. */
#pragma once

#include "model/workspace.h"

typedef struct {
    InputList inputs;        /* each has a profile */
    AssemblySet *assemblies; /* this and the rest may be NULL */
    const char *filter;
    const char *collected; /* as provenance_show_moment gives it, for profiles without a date */
    const char *build;
} MibcRequest;

typedef struct {
    Text bytes;
    const char *summary; /* what it holds */
    const char *others;  /* which methods without data it lacks; may be NULL */
    const char *command; /* as it is stored; NULL when unknown */
    Notes notes;         /* what was left out, and why */
    Arena arena;
} MibcFile;

/* Free the file after a failure too: its notes may give the cause. */
bool mibc_make(const Workspace *workspace, const MibcRequest *request, MibcFile *file,
               Error *error);
void mibc_free(MibcFile *file);
