/* Writes a bundle as a stream. Its bytes follow from its members and their order alone. */
#pragma once

#include <cjson/cJSON.h>

#include "model/core/progress.h"
#include "model/study/study.h"

typedef struct BundleWriter BundleWriter;

/* Borrows the path and the progress, which may be NULL. NULL on failure. */
BundleWriter *bundle_create(const char *path, const Progress *progress, Error *error);
void bundle_free(BundleWriter *writer); /* an unfinished bundle leaves nothing behind */

/* Each takes the member's path within the bundle's folder. */
bool bundle_add_bytes(BundleWriter *writer, const char *member, Slice bytes, Error *error);
bool bundle_add_file(BundleWriter *writer, const char *member, int fd, Error *error);
/* Adds the list of members to the manifest, and the manifest to the bundle. */
bool bundle_finish(BundleWriter *writer, cJSON *manifest, char digest[SHA256_TEXT_SIZE],
                   Error *error);
