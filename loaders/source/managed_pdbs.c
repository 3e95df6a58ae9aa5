#include "loaders/source/managed_pdbs.h"
#include "loaders/clr/fields.h"
#include "model/core/work.h"

typedef struct {
    NativeStore *store; /* NULL when no file is to count as used */
    Arena *arena;
    const char *build;
    PortablePdb *match;
    const char *refusal;
} PdbSearch;

static void try_file(PdbSearch *search, Found *found, const char *role, bool has_its_name)
{
    Arena *arena = search->arena;
    Error error = {""};
    OpenFile file = found_open(found, &error);
    PortablePdb *pdb = file.fd < 0 ? NULL : portable_pdb_read(&file, &error);
    open_file_close(&file);
    if (pdb && strcmp(text_str(&pdb->build), search->build) == 0) {
        search->match = pdb;
        if (search->store)
            found_use(found, role, search->store);
        return;
    }
    if (has_its_name && !search->refusal && pdb)
        search->refusal = arena_printf(arena,
                                       "%s is of another build (%s, not %s); name the PDB of the "
                                       "build that was run with --symbols",
                                       found->name, text_str(&pdb->build), search->build);
    else if (has_its_name && !search->refusal && *error.message)
        search->refusal = arena_printf(arena, "%s cannot be read: %s", found->name, error.message);
    portable_pdb_free(pdb);
}

static void try_path(PdbSearch *search, Finder *finder, const char *path, const char *role)
{
    FoundList found = {0};
    Slice name = slice_file_name(slice_of(path));
    if (search->match || !name.len)
        return;
    finder_find(finder, name, &found);
    struct stat status;
    Found given = {path, .name = path};
    if (search->store)
        finder_add_recorded(finder, path, &found);
    else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        ARRAY_PUSH(found, &given);
    size_t namesakes = found.count;
    finder_add_renamed(finder, name, &found);
    for (size_t i = 0; i < found.count && !search->match; i++)
        try_file(search, found.items[i], role, i < namesakes);
    ARRAY_FREE(found);
}

static PortablePdb *search_for(PdbSearch *search, Finder *finder, const char *assembly,
                               const char *pdb)
{
    Arena *arena = search->arena;
    Slice name = slice_file_name(slice_of(assembly));
    size_t extension = name.len - slice_find_last(name, '.');
    const char *beside =
        arena_printf(arena, "%.*s.pdb", (int)(strlen(assembly) - extension), assembly);
    if (*search->build) {
        try_path(search, finder, beside, "pdb");
        try_path(search, finder, assembly, "binary");
        try_path(search, finder, pdb, "pdb");
    }
    if (search->match)
        return search->match;
    PortablePdb *none = xcalloc(1, sizeof *none);
    none->base.is_refused = search->refusal;
    if (search->refusal)
        none->base.problem = search->refusal;
    else if (*search->build)
        none->base.problem = arena_printf(
            arena, "%s was not found; put it beside the trace, or name its folder with --symbols",
            slice_file_name(slice_of(beside)).data);
    else
        none->base.problem = arena_printf(
            arena, "the trace names no PDB for %s; build it with DebugType portable or embedded",
            name.data);
    return none;
}

ManagedSymbols *managed_pdbs_find(ManagedPdbs *pdbs, NativeStore *store, Finder *finder,
                                  const char *assembly, const char *pdb, const char *build)
{
    uint64_t key =
        map_hash_bytes(assembly, strlen(assembly), map_hash_bytes(build, strlen(build), 0));
    uint32_t *id = map_slot(&pdbs->by_module, key);
    static ManagedSymbols unread = {.problem = "it was not read"};
    if (*id == NO_ID) {
        PortablePdb *found = work_report(0, 0) == WORK_DISCARDED
                                 ? NULL
                                 : search_for(&(PdbSearch){store, &store->arena, .build = build},
                                              finder, assembly, pdb);
        if (work_state() == WORK_DISCARDED) {
            portable_pdb_free(found);
            return &unread;
        }
        *id = (uint32_t)pdbs->pdbs.count;
        ARRAY_PUSH(pdbs->pdbs, found);
    }
    return &pdbs->pdbs.items[*id]->base;
}

PortablePdb *managed_pdb_beside(const char *path, const Image *assembly, Arena *arena)
{
    Text build = {0};
    Finder nowhere = {0};
    Cursor id = image_debug_entry(assembly, DEBUG_PDB_ID);
    if (slice_is(cursor_slice(&id, 4), "RSDS"))
        fields_add_guid(&id, &build);
    PortablePdb *pdb =
        search_for(&(PdbSearch){.arena = arena, .build = text_str(&build)}, &nowhere, path, "");
    text_free(&build);
    return pdb;
}

bool managed_pdbs_source(const ManagedPdbs *pdbs, Slice checksum, Text *out)
{
    for (size_t i = 0; i < pdbs->pdbs.count; i++)
        if (portable_pdb_source(pdbs->pdbs.items[i], checksum, out))
            return true;
    return false;
}

void managed_pdbs_free(ManagedPdbs *pdbs)
{
    for (size_t i = 0; i < pdbs->pdbs.count; i++)
        portable_pdb_free(pdbs->pdbs.items[i]);
    ARRAY_FREE(pdbs->pdbs);
    map_free(&pdbs->by_module);
}
