/* Finds the files of a study, and gives each its place in the bundle. The working folder is the
 * study's. */
#pragma once

#include <time.h>

#include "lab/bundle/writer.h"

typedef struct {
    Strings named;          /* every path that the study names */
    Strings assemblies;     /* those of them that gates search for assemblies */
    struct timespec loaded; /* no file may have changed since */
} GatherRequest;

/* Seals the study, the workspace's inputs with the files that were read for them, and the
 * attachments. Gives the study's own member. */
bool bundle_gather(BundleWriter *writer, const Workspace *workspace, const GatherRequest *request,
                   const char **study_member, SealedContents *contents, Error *error);

/* The workspace without what a folder holds besides the paths that gates `read`; a folder of which
 * they read none stays whole. Only the study's list of inputs and the workspace's are new. */
Workspace bundle_narrow(Workspace *workspace, Strings read, Study *study);
