/* Unpacks a bundle into a folder, hashing each member on the way. */
#pragma once

#include "loaders/io/source.h"
#include "model/study/study.h"

typedef struct {
    const char *path; /* within the bundle's folder */
    char sha256[SHA256_TEXT_SIZE];
} Extracted;

typedef ARRAY(Extracted) ExtractedList;

/* `source` is at the start of the file. */
bool bundle_recognise(Source *source);
/* Only plain files are made, and only inside the folder. The paths go into the arena. */
bool bundle_extract(Source *source, const char *folder, ExtractedList *members, Arena *arena,
                    Error *error);
