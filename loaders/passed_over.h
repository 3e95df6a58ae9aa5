/* The files of one folder or archive that were not loaded. */
#pragma once

#include "loaders/foreign.h"
#include "model/workspace.h"

typedef struct {
    const char *path;
    const char *name; /* within the archive at that path, or else the path */
    const char *refusal;
    bool is_blank; /* it has no content of its own: empty, zeroed, a pointer or a broken link */
    const ForeignFile *foreign; /* what it is, if that is known */
    const char *format;         /* of a file that was recognised and then refused; or NULL */
} PassedFile;

typedef ARRAY(PassedFile) PassedFiles;

bool passed_over_is_blank(Slice head);
/* `path` gave the workspace's inputs from `first` on. Warns of the files, and marks the inputs
 * beside which evidence of their own kind is missing. Fails when there are no such inputs. */
bool passed_over_report(const PassedFiles *files, Workspace *workspace, size_t first,
                        const char *path, Error *error);
