/* Turns recorded addresses into code versions, once a trace has told all that it knows. */
#pragma once

#include "loaders/clr/code_map.h"
#include "model/trace.h"

/* Asked in this order. */
typedef enum {
    LAYER_RUNTIME,      /* method events and rundown */
    LAYER_SYMBOLS,      /* symbols that the recorder resolved */
    LAYER_ENTRY_POINTS, /* from an R2R entry point up to the next */
    LAYER_IMAGES,       /* only the module is known */
    LAYER_COUNT
} Layer;

typedef struct {
    CodeMap layers[LAYER_COUNT];
} AddressSpace;

/* Stacks of addresses, innermost first, interned by content. Id 0 is the empty stack. */
typedef struct {
    Names *bytes;
    unsigned pointer_size;
    size_t frame_limit; /* a stack this deep lost its outer frames; 0 for no limit */
} RawStacks;

void address_space_free(AddressSpace *space);
VersionId address_space_find(const AddressSpace *space, uint32_t process, uint64_t address,
                             int64_t time, Validity *validity);
/* Replaces each sample's raw stack id with a stack of the trace. */
void address_space_resolve_samples(const AddressSpace *space, const RawStacks *raw, Trace *trace);
void address_space_resolve_frames(const AddressSpace *space, const RawStacks *raw, uint32_t stack,
                                  uint32_t process, int64_t time, EventFrames *out);
