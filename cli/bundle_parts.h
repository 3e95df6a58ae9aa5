/* What goes into a bundle. The working folder is the study's. */
#pragma once

#include <time.h>

#include "lab/bundle/writer.h"
#include "views/page.h"

/* The study and every file that it rests on, none of which may have changed since `loaded`. Gives
 * the study's own member. */
bool seal_files(BundleWriter *writer, Workspace *workspace, struct timespec loaded,
                const char **study_member, size_t *count, Error *error);
/* The pages, for those who have no clrlens. `verdicts` is the page of `clrlens check`. */
bool seal_exports(BundleWriter *writer, const Page *verdicts, Error *error);
/* All of the manifest but its members. */
cJSON *manifest_of(const Page *verdicts, const char *study_member);
