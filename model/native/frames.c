#include "model/native/frames.h"

#include <string.h>

#define NEXT_PROBE 0x9E3779B97F4A7C15U

static bool same_image(const NativeImage *a, const NativeImage *b)
{
    return a->path == b->path && a->base == b->base && a->size == b->size &&
           a->timestamp == b->timestamp && a->pdb_path == b->pdb_path &&
           a->build_id == b->build_id && pdb_identity_equal(&a->pdb, &b->pdb);
}

uint32_t native_add_image(Trace *trace, NativeImage image)
{
    NativeCode *native = &trace->native;
    for (uint64_t key = image.base ^ image.path;; key += NEXT_PROBE) {
        uint32_t *id = map_slot(&native->image_by_content, key);
        if (*id == NO_ID) {
            *id = (uint32_t)native->images.count;
            ARRAY_PUSH(native->images, image);
        }
        if (same_image(&native->images.items[*id], &image))
            return *id;
    }
}

/* The PDB of an NGen image names managed methods. */
static bool is_ngen(const Trace *trace, const NativeImage *image)
{
    return slice_ends(names_slice(trace->names, image->pdb_path), ".ni.pdb");
}

static VersionId listed_frame(Trace *trace, uint32_t process, const NativeSite *site)
{
    const NativeImage *image = &trace->native.images.items[site->image];
    if (site->function == NO_ID)
        return trace_unresolved_frame(trace, process, image->name);
    Slice name = slice_of(image->module->function(image->module, site->function)->name);
    Slice untokened = slice_until(name, slice_find(name, "$#"));
    RawMethodName raw = method_name_split(untokened);
    bool managed = site->naming == NAMING_RESOLVED && is_ngen(trace, image) && raw.type.len;
    Method method =
        managed ? trace_spell_managed(trace, &raw) : trace_spell_plain(trace, name, METHOD_NATIVE);
    method.raw_name = names_intern(trace->names, managed ? untokened : name);
    method.process = process;
    method.module = image->name;
    return trace_named_frame(trace, method, managed ? CODE_NGEN : CODE_NATIVE);
}

static VersionId add_site(Trace *trace, uint32_t process, NativeSite site)
{
    VersionId version = listed_frame(trace, process, &site);
    if (trace->versions.items[version].kind != CODE_NGEN) {
        CodeVersion copy = trace->versions.items[version];
        copy.next = NO_ID;
        version = (VersionId)trace->versions.count;
        ARRAY_PUSH(trace->versions, copy);
    } else {
        site.function = NO_ID; /* all its addresses share one version */
    }
    map_put(&trace->native.site_by_version, version, (uint32_t)trace->native.sites.count);
    ARRAY_PUSH(trace->native.sites, site);
    return version;
}

VersionId native_frame(Trace *trace, uint32_t process, uint32_t image, uint64_t address,
                       bool is_return)
{
    NativeCode *native = &trace->native;
    NativeModule *module = native_module(native, image);
    uint64_t rva = address - is_return - native->images.items[image].base;
    NativeSite site = {.image = image, .function = NO_ID, .naming = module->naming};
    if (site.naming == NAMING_RESOLVED && rva < UINT32_MAX)
        site.function = native_function_at_rva(module, (uint32_t)rva);
    site.rva = site.function == NO_ID ? UINT32_MAX : (uint32_t)rva;

    const uint32_t place[] = {process, image, site.rva};
    uint32_t *version = map_slot(&native->version_by_place, map_hash_bytes(place, sizeof place, 0));
    if (*version != NO_ID)
        return *version;
    if (site.function != NO_ID && module->function(module, site.function)->names.count > 1)
        site.naming = NAMING_AMBIGUOUS;
    else if (site.function == NO_ID && site.naming == NAMING_RESOLVED)
        site.naming = NAMING_NO_FUNCTION;
    return *version = add_site(trace, process, site);
}

const char *native_name_at(const Trace *trace, uint32_t image, uint64_t address)
{
    NativeModule *module = native_module(&trace->native, image);
    uint64_t rva = address - trace->native.images.items[image].base;
    uint32_t function = rva < UINT32_MAX ? native_function_at_rva(module, (uint32_t)rva) : NO_ID;
    return function == NO_ID ? NULL : module->function(module, function)->name;
}

const NativeSite *native_site_of(const Trace *trace, VersionId version)
{
    uint32_t site = map_get(&trace->native.site_by_version, version);
    return site == NO_ID ? NULL : &trace->native.sites.items[site];
}

bool native_site_at(const Trace *trace, VersionId version, uint32_t offset, NativeSite *out)
{
    const CodeVersion *code = &trace->versions.items[version];
    const NativeSite *site = native_site_of(trace, version);
    if (site)
        *out = *site;
    bool may_be_in_image =
        !site && code->size && (code->kind == CODE_NATIVE || code->kind == CODE_AOT);
    for (uint32_t i = 0; may_be_in_image && i < trace->native.images.count; i++) {
        const NativeImage *image = &trace->native.images.items[i];
        uint64_t rva = code->start + offset - image->base;
        if (image->name != trace_method_of(trace, version)->module || rva >= image->size)
            continue;
        *out =
            (NativeSite){i, native_function_at_rva(native_module(&trace->native, i), (uint32_t)rva),
                         (uint32_t)rva, NAMING_RESOLVED};
        return true;
    }
    return site;
}

Naming native_frame_naming(const Trace *trace, VersionId version)
{
    const NativeSite *site = native_site_of(trace, version);
    const Method *method = trace_method_of(trace, version);
    if (site)
        return site->naming;
    if (method->kind == METHOD_UNRESOLVED)
        return method->module || !trace->native.images.count ? NAMING_NOT_NAMED : NAMING_NO_IMAGE;
    return method->kind == METHOD_MARKER ? NAMING_NO_STACK : NAMING_RESOLVED;
}

void native_frame_locate(const Trace *trace, VersionId version, SourceFrames *out)
{
    const NativeSite *site = native_site_of(trace, version);
    NativeModule *module = site ? native_module(&trace->native, site->image) : NULL;
    out->count = 0;
    if (site && site->function != NO_ID)
        module->locate(module, site->function, site->rva, out);
    else
        ARRAY_PUSH(*out, (SourceFrame){
                             .function = trace_text(trace, trace_method_of(trace, version)->name)});
}
