#include "model/native/frames.h"

#include <string.h>

void native_code_free(NativeCode *native)
{
    ARRAY_FREE(native->images);
    ARRAY_FREE(native->sites);
    map_free(&native->image_by_content);
    map_free(&native->site_by_version);
    map_free(&native->version_by_place);
}

static bool same_image(const NativeImage *a, const NativeImage *b)
{
    return a->path == b->path && a->base == b->base && a->size == b->size &&
           a->timestamp == b->timestamp && a->pdb_path == b->pdb_path &&
           memcmp(&a->pdb, &b->pdb, sizeof a->pdb) == 0;
}

uint32_t native_add_image(Trace *trace, NativeImage image)
{
    NativeCode *native = &trace->native;
    for (uint64_t key = image.base ^ image.path;; key += 0x9E3779B97F4A7C15U) {
        uint32_t *id = map_slot(&native->image_by_content, key);
        if (*id == NO_ID) {
            *id = (uint32_t)native->images.count;
            ARRAY_PUSH(native->images, image);
        }
        if (same_image(&native->images.items[*id], &image))
            return *id;
    }
}

VersionId native_frame(Trace *trace, uint32_t process, uint32_t image, uint64_t address,
                       bool is_return)
{
    NativeCode *native = &trace->native;
    const NativeImage *known = &native->images.items[image];
    uint32_t *version = map_slot(&native->version_by_place, map_pair(process, image));
    if (*version == NO_ID) {
        VersionId listed = trace_unresolved_frame(trace, process, known->name);
        CodeVersion copy = trace->versions.items[listed];
        *version = (VersionId)trace->versions.count;
        ARRAY_PUSH(trace->versions, copy);
        map_put(&native->site_by_version, *version, (uint32_t)native->sites.count);
        Naming naming = known->pdb_path ? NAMING_PDB_MISSING : NAMING_NO_IDENTITY;
        ARRAY_PUSH(native->sites, (NativeSite){.image = image, .naming = naming});
    }
    return *version;
}

const NativeSite *native_site_of(const Trace *trace, VersionId version)
{
    uint32_t site = map_get(&trace->native.site_by_version, version);
    return site == NO_ID ? NULL : &trace->native.sites.items[site];
}
