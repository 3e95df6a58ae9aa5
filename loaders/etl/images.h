/* Which file was mapped where and when, and which PDB belongs to it. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/etl/machine.h"

typedef struct {
    NativeImage image;
    uint32_t process;
    int64_t from, until;
    int64_t identified; /* when its PDB was last named */
    bool is_listed;     /* an Image event told of it, and not only its identity */
} Mapping;

/* A zeroed value is empty. */
typedef struct {
    ARRAY(Mapping) mappings;
    Map latest_by_place;
    Text scratch;
} Images;

/* Each is false when the payload is too short. */
bool images_read(Images *images, Machine *machine, const EtlEvent *event);
bool images_read_identity(Images *images, Machine *machine, const EtlEvent *event);
/* Adds the images to the trace and to the space, and names the processes that have no name. */
void images_publish(const Images *images, Trace *trace, bool has_stacks, AddressSpace *space);
void images_free(Images *images);
