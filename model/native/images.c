#include "model/native/images.h"

#include <string.h>

#include "model/core/work.h"
#include "model/native/module.h"

static const struct {
    const char *key, *brief;
} namings[NAMING_COUNT] = {
    [NAMING_RESOLVED] = {"resolved", "resolved"},
    [NAMING_AMBIGUOUS] = {"ambiguous", "ambiguous"},
    [NAMING_NO_IDENTITY] = {"no_identity", "no PDB identity"},
    [NAMING_PDB_MISSING] = {"pdb_missing", "PDB missing"},
    [NAMING_PDB_MISMATCH] = {"pdb_mismatch", "PDB mismatch"},
    [NAMING_PDB_UNREADABLE] = {"pdb_unreadable", "PDB unreadable"},
    [NAMING_NO_FUNCTION] = {"no_function", "in no function"},
    [NAMING_NO_IMAGE] = {"no_image", "in no image"},
    [NAMING_NOT_NAMED] = {"not_named", "not named"},
    [NAMING_NO_STACK] = {"no_stack", "no frame"},
};

const char *naming_key(Naming naming)
{
    return namings[naming].key;
}

const char *naming_brief(Naming naming)
{
    return namings[naming].brief;
}

void native_code_free(NativeCode *native)
{
    if (native->store)
        native->store->free(native->store);
    ARRAY_FREE(native->images);
    ARRAY_FREE(native->sites);
    map_free(&native->image_by_content);
    map_free(&native->site_by_version);
    map_free(&native->version_by_place);
}

void pdb_identity_spell(Text *out, const PdbIdentity *identity)
{
    static const uint8_t order[GUID_BYTES] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < GUID_BYTES; i++)
        text_printf(out, "%02X", identity->guid[order[i]]);
    text_printf(out, "%X", identity->age);
}

bool pdb_identity_equal(const PdbIdentity *a, const PdbIdentity *b)
{
    return a->age == b->age && memcmp(a->guid, b->guid, GUID_BYTES) == 0;
}

void image_pdb_store_path(Text *out, const Names *names, const NativeImage *image)
{
    Slice name = slice_file_name(names_slice(names, image->pdb_path));
    if (!name.len)
        return;
    text_printf(out, "%s/", name.data);
    pdb_identity_spell(out, &image->pdb);
    text_printf(out, "/%s", name.data);
}

NativeModule *native_module(const NativeCode *native, uint32_t image)
{
    NativeImage *known = &native->images.items[image];
    NativeModule *module =
        known->module ? known->module : native->store->open(native->store, known);
    if (work_state() != WORK_DISCARDED)
        known->module = module;
    return module;
}

uint32_t native_function_at_rva(const NativeModule *module, uint32_t rva)
{
    size_t low = 0;
    for (size_t high = module->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (module->ranges.items[middle].end <= rva)
            low = middle + 1;
        else
            high = middle;
    }
    bool inside = low < module->ranges.count && module->ranges.items[low].rva <= rva;
    return inside ? module->ranges.items[low].function : NO_ID;
}

const char *native_symbol_kind_key(SymbolKind kind)
{
    static const char *const keys[] = {[SYMBOLS_NONE] = NULL,
                                       [SYMBOLS_PDB] = "pdb",
                                       [SYMBOLS_MAP] = "map",
                                       [SYMBOLS_EXPORTS] = "exports",
                                       [SYMBOLS_ELF] = "elf"};
    return keys[kind];
}

const Section *native_section_at(const Sections *sections, uint32_t rva)
{
    for (size_t i = 0; i < sections->count; i++)
        if (rva >= sections->items[i].rva && rva - sections->items[i].rva < sections->items[i].size)
            return &sections->items[i];
    return NULL;
}
