/* Turns recorded addresses into code versions, once a trace has told all that it knows. */
#pragma once

#include "loaders/clr/code_map.h"
#include "model/trace/trace.h"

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
    /* Asked last. A range's `version` is one of the trace's native images. */
    CodeMap images;
    CodeMap elf_images;       /* the same; their debug files may name what the recorder could not */
    IdList nameless_by_image; /* frames for when it is too late to ask for a symbol */
    uint64_t kernel_from;     /* from here up, all processes share one's images; 0 if none do */
    uint32_t kernel_process;
    Map first_module_by_process; /* where its threads start; a stack that starts elsewhere is cut */
} AddressSpace;

/* Stacks of addresses, innermost first, interned by content. Id 0 is the empty stack. */
typedef struct {
    Names *bytes;
    unsigned pointer_size;
    size_t frame_limit;       /* the runtime walks no further; 0 for no limit */
    const uint32_t *late_ids; /* if set, an event's stack is an index into these */
} RawStacks;

typedef struct StackResolver StackResolver;

/* Seal `images` after the last. */
void address_space_add_image(AddressSpace *space, Trace *trace, uint32_t image, uint32_t process,
                             Validity mapped);
void address_space_free(AddressSpace *space);
VersionId address_space_find(const AddressSpace *space, uint32_t process, uint64_t address,
                             int64_t time, Validity *validity);
NEVER_NULL StackResolver *stack_resolver_new(const AddressSpace *space, const RawStacks *raw,
                                             Trace *trace);
void stack_resolver_free(StackResolver *resolver);
StackId stack_resolver_stack(StackResolver *resolver, uint32_t stack, uint32_t process,
                             int64_t time);
/* Adds no frame to the trace: NO_ID when the code is not known. */
VersionId stack_resolver_leaf(StackResolver *resolver, uint32_t stack, uint32_t process,
                              int64_t time);
VersionId stack_resolver_code(const StackResolver *resolver, uint32_t process, uint64_t address,
                              int64_t time); /* the same for one address */
/* Gives each sample a stack of the trace, and moves its raw one to the column of addresses. */
void address_space_resolve_samples(const AddressSpace *space, const RawStacks *raw, Trace *trace,
                                   Samples *samples);
void address_space_resolve_frames(const AddressSpace *space, const RawStacks *raw, uint32_t stack,
                                  uint32_t process, int64_t time, EventFrames *out);
