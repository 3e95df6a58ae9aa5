/* The header and the sections of a ReadyToRun image, and what its code needs from the runtime. */
#pragma once

#include "loaders/clr/metadata/image.h"
#include "model/coverage/assembly_code.h"

typedef enum {
    R2R_IMPORTS = 101,
    R2R_FUNCTIONS = 102,
    R2R_METHODS = 103,
    R2R_CALL_THUNKS = 106,
    R2R_INSTANTIATIONS = 109,
    R2R_MANIFEST = 112,
    R2R_COMPONENTS = 115,
    R2R_OWNER = 116,
    R2R_PROFILES = 117,
    R2R_MANIFEST_IDS = 118,
} R2rSection;

enum { R2R_PARTIAL = 0x4, R2R_COMPONENT = 0x20 };

typedef struct {
    const Image *image;
    unsigned major, minor;
    uint32_t flags;
    Slice sections; /* their list */
    bool failed;    /* something that was read made no sense */
} R2rImage;

/* Each is false when the file has no such header. The image needs no metadata. */
bool r2r_image_open(R2rImage *r2r, const Image *image);
bool r2r_image_open_composite(R2rImage *r2r, const Image *image);
/* The header of the component whose module has this id, in a composite image. */
bool r2r_image_open_component(R2rImage *component, const R2rImage *composite, Slice module_id);

/* Of size 0 when the image has none. */
Cursor r2r_image_section(R2rImage *r2r, R2rSection type);
InstructionSets r2r_image_assumptions(R2rImage *r2r);
/* Sets the method's address and what it assumes, from its entry in a section of methods. */
void r2r_image_read_entry(R2rImage *r2r, Cursor entry, CompiledMethod *method);
