/* Loads a file, a folder, an archive or "-" into the workspace. */
#pragma once

#include "model/core/progress.h"
#include "model/workspace.h"

/* Folders, archives and files in which to look for symbols, binaries and source. */
typedef struct {
    const char *const *paths;
    size_t count;
} SymbolPlaces;

/* What a batch command will ask of a trace's events, so that a loader can skip the rest. */
typedef struct {
    bool is_narrow;      /* otherwise all is needed */
    const char *measure; /* or NULL; of any other but the ranked one, a first sample is enough */
    bool activities;     /* requests, and the ids by which intervals are told apart */
} EventNeeds;

typedef struct {
    SymbolPlaces symbol_places; /* borrowed while loading */
    bool as_base;
    bool keep_pipes; /* copy a pipe to a temporary file, so that its events can be listed later */
    EventNeeds needs;
    const Progress *progress; /* may be NULL */
} LoadOptions;

/* In a folder or an archive, files of no known format are passed over with a note. A file of a
 * known format that cannot be read is always an error. */
bool load_path(Workspace *workspace, const char *path, const LoadOptions *options, Error *error);
/* The same for several at once, each on its own side. The result is as if they came in turn. */
bool load_paths(Workspace *workspace, const Argument *paths, size_t count,
                const LoadOptions *options, Error *error);
/* The same for a nameless file, which stays open. An error does not repeat the name. */
bool load_spool(Workspace *workspace, int fd, const char *name, Error *error);
