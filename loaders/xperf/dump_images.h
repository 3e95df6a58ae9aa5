/* The images of a dump. They give a module, and with a PDB a name, to the addresses that xperf left
 * bare. */
#pragma once

#include "loaders/export/export.h"
#include "loaders/io/text_row.h"

/* Put after a caller's bare address, which is one past the call. */
#define RETURN_MARK " return"

typedef struct {
    uint64_t pid, start, end;
    int64_t loaded;    /* or TIME_UNKNOWN */
    NameId path;       /* in the export's texts */
    uint32_t previous; /* of this pid, or NO_ID */
} DumpImage;

typedef struct {
    NameId path; /* in the trace's names */
    PdbIdentity identity;
} DumpPdb;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(DumpImage) images;
    Map last_by_pid;
    ARRAY(DumpPdb) pdbs;
    Map pdb_by_place;
} DumpImages;

/* Ignores an image that is known already. */
void dump_images_add(DumpImages *images, DumpImage image);
/* Reads "DbgId/RSDS, time, process, base, {GUID}, age, PDB". Any other row is ignored. */
void dump_images_add_pdb(DumpImages *images, Trace *trace, const TextRow *row);
/* Whether the frame is "module!0x...". */
bool dump_frame_is_address(Slice text, uint64_t *address);
/* An Export's read_frame, for a context that is the images. */
VersionId dump_images_read_frame(Export *export, uint32_t process, Slice text);
/* Makes modules of the images of the trace's processes, and frees the images. */
void dump_images_finish(DumpImages *images, Export *export);
