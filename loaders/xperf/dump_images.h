/* The images of a dump. They give a module to the addresses that xperf left without one. */
#pragma once

#include "loaders/export/export.h"

typedef struct {
    uint64_t pid, start, end;
    int64_t loaded;    /* or TIME_UNKNOWN */
    NameId path;       /* in the export's texts */
    uint32_t previous; /* of this pid, or NO_ID */
} DumpImage;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(DumpImage) images;
    Map last_by_pid;
} DumpImages;

/* Ignores an image that is known already. */
void dump_images_add(DumpImages *images, DumpImage image);
/* An Export's read_frame, for a context that is the images. */
VersionId dump_images_read_frame(Export *export, uint32_t process, Slice text);
/* Makes modules of the images of the trace's processes, and frees the images. */
void dump_images_finish(DumpImages *images, Export *export);
