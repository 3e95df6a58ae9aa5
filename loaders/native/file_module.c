/* Matches an image with its PDB, map and binary. What does not match is never used. */
#include "loaders/io/late_progress.h"
#include "loaders/native/store.h"

#define PAGE_MASK 0xFFFU
#define GIVE_IT "put it beside the trace, or name its folder with --symbols"

static const char *keep_identity(FileStore *store, const PdbIdentity *identity)
{
    Text text = {0};
    pdb_identity_spell(&text, identity);
    const char *kept = arena_strdup(&store->base.arena, text_str(&text));
    text_free(&text);
    return kept;
}

/* The files named `name`, with another extension if one is given. */
static FoundList find_files(FileStore *store, Slice name, const char *extension)
{
    Text wanted = {0};
    text_add_slice(&wanted, slice_until(name, extension ? slice_find_last(name, '.') : name.len));
    text_add(&wanted, extension ? extension : "");
    FoundList found = {0};
    finder_find(&store->finder, text_slice(&wanted), &found);
    finder_add_renamed(&store->finder, text_slice(&wanted), &found);
    text_free(&wanted);
    return found;
}

static Slice file_name_of(const FileModule *module, NameId path)
{
    return slice_file_name(names_slice(module->store->names, path));
}

static bool check_binary(const FileModule *module, Error *error)
{
    const NativeImage *image = &module->image;
    const Pe *pe = &module->binary;
    if (image->pdb_path && (!pe->pdb_path || !pdb_identity_equal(&pe->pdb, &image->pdb)))
        return error_set(error, "it is of another build: its PDB identity is %s, not %s",
                         pe->pdb_path ? keep_identity(module->store, &pe->pdb) : "absent",
                         keep_identity(module->store, &image->pdb));
    if (image->timestamp && image->timestamp != pe->timestamp)
        return error_set(error, "it is of another build: its time stamp is %08X, not %08X",
                         pe->timestamp, image->timestamp);
    if (image->size && ((image->size - 1) | PAGE_MASK) != ((pe->size - 1) | PAGE_MASK))
        return error_set(error, "it is of another build: its image has %u bytes, not %u", pe->size,
                         image->size);
    return image->pdb_path || image->timestamp ||
           error_set(error, "there is no PDB identity or time stamp to check it by");
}

static FoundList find_binaries(FileModule *module)
{
    if (module->image.path)
        return find_files(module->store, file_name_of(module, module->image.path), NULL);
    /* A PDB or a map that was opened alone does not say what its binary is called. */
    Slice name = slice_file_name(slice_of(module->base.file));
    FoundList all = find_files(module->store, name, ".dll");
    FoundList programs = find_files(module->store, name, ".exe");
    for (size_t i = 0; i < programs.count; i++)
        ARRAY_PUSH(all, programs.items[i]);
    ARRAY_FREE(programs);
    return all;
}

static bool has_binary(FileModule *module)
{
    if (module->sought_binary)
        return !module->binary_problem;
    FileStore *store = module->store;
    FoundList found = find_binaries(module);
    module->sought_binary = true;
    module->binary_problem = arena_printf(
        &store->base.arena, "%s was not found; " GIVE_IT,
        module->image.path ? file_name_of(module, module->image.path).data : "the binary");
    for (size_t i = 0; i < found.count && module->binary_problem; i++) {
        Error error;
        module->binary_file = found_open(found.items[i], &error);
        if (module->binary_file.fd >= 0 && pe_open(&module->binary, &module->binary_file, &error) &&
            check_binary(module, &error)) {
            module->binary_problem = NULL;
            module->base.machine = module->binary.machine;
            found_use(found.items[i], "binary", &store->base);
            break;
        }
        module->binary_problem =
            arena_printf(&store->base.arena, "%s does not match: %s; give the binary that was run",
                         found.items[i]->name, error.message);
        pe_close(&module->binary);
        open_file_close(&module->binary_file);
    }
    ARRAY_FREE(found);
    module->sought_binary = !module->binary_problem || work_state() != WORK_DISCARDED;
    return !module->binary_problem;
}

static const NativeFunction *function(NativeModule *base, uint32_t index)
{
    return symbol_table_function(&((FileModule *)base)->table, index, base->machine);
}

static void locate(NativeModule *base, uint32_t index, uint32_t rva, SourceFrames *out)
{
    FileModule *module = (FileModule *)base;
    const NativeFunction *known = function(base, index);
    const RawSymbol *procedure = symbol_table_procedure(&module->table, index);
    out->count = 0;
    ARRAY_PUSH(*out, (SourceFrame){.function = known->name});
    if (base->kind == SYMBOLS_PDB && procedure && known->names.count == 1 &&
        work_report(0, 0) != WORK_DISCARDED)
        pdb_locate(&module->pdb, procedure, rva, out);
}

static const char *code(NativeModule *base, uint32_t rva, uint32_t size, Text *out)
{
    FileModule *module = (FileModule *)base;
    if (!has_binary(module))
        return module->binary_problem;
    base->linked_base = module->binary.base;
    return pe_read(&module->binary, rva, size, out)
               ? NULL
               : "the binary does not hold these bytes, or has changed since it was opened";
}

static bool stack_size(NativeModule *base, uint32_t index, uint32_t *bytes)
{
    FileModule *module = (FileModule *)base;
    const NativeFunction *known = function(base, index);
    if (base->machine == MACHINE_X86)
        return base->kind == SYMBOLS_PDB &&
               pdb_frame_size(&module->pdb, known->rva, known->size, bytes);
    return has_binary(module) && base->machine == MACHINE_X64 &&
           pe_stack_size(&module->binary, known->rva, bytes);
}

FileModule *file_module_new(FileStore *store, const NativeImage *image)
{
    FileModule *module = xcalloc(1, sizeof *module);
    *module = (FileModule){.base = {.naming = NAMING_NO_IDENTITY,
                                    .function = function,
                                    .locate = locate,
                                    .code = code,
                                    .stack_size = stack_size},
                           .store = store,
                           .image = *image,
                           .pdb_file = CLOSED_FILE,
                           .binary_file = CLOSED_FILE};
    ARRAY_PUSH(store->modules, module);
    return module;
}

static void drop_symbols(FileModule *module)
{
    symbol_table_free(&module->table);
    module->table = (SymbolTable){0};
    pdb_close(&module->pdb);
    linker_map_free(&module->map);
    open_file_close(&module->pdb_file);
}

void file_module_free(FileModule *module)
{
    drop_symbols(module);
    pe_close(&module->binary);
    open_file_close(&module->binary_file);
    ARRAY_FREE(module->base.ranges);
    free(module);
}

static void take_symbols(FileModule *module, SymbolKind kind, const char *name, Sections sections)
{
    module->base.naming = NAMING_RESOLVED;
    module->base.kind = kind;
    module->base.file = arena_strdup(&module->store->base.arena, name);
    module->base.sections = sections;
    symbol_table_seal(&module->table, &module->base);
}

bool file_module_take_pdb(FileModule *module, const char *name, Error *error)
{
    if (!pdb_index(&module->pdb, module->image.size, &module->table, error))
        return false;
    module->base.machine = module->pdb.machine;
    module->base.problem = module->pdb.sections_assumed
                               ? "the PDB has no section headers, so its addresses assume that "
                                 "sections start at every 4,096 bytes"
                               : NULL;
    take_symbols(module, SYMBOLS_PDB, name, module->pdb.sections);
    return true;
}

static void explain_weakness(FileModule *module, const char *weakness)
{
    const char *why = module->base.problem;
    module->base.problem = arena_printf(&module->store->base.arena, "%s%s%s", weakness,
                                        why ? ". The PDB is not used: " : "", why ? why : "");
}

void file_module_take_map(FileModule *module, const char *name)
{
    if (!module->sought_binary || module->binary_problem)
        module->base.machine = module->map.machine;
    explain_weakness(module, "the names are from a linker map, which can be matched to the binary "
                             "only by time stamp; function sizes include padding");
    take_symbols(module, SYMBOLS_MAP, name, module->map.sections);
}

void file_module_take_exports(FileModule *module, const char *name)
{
    pe_add_symbols(&module->binary, &module->table);
    explain_weakness(module, "only the binary's exports and unwind entries are known, so many "
                             "functions have no name or are missing");
    take_symbols(module, SYMBOLS_EXPORTS, name, module->binary.sections);
}

static bool try_pdb(FileModule *module, Found *found, bool has_its_name)
{
    FileStore *store = module->store;
    Error error;
    module->pdb_file = found_open(found, &error);
    bool opened = module->pdb_file.fd >= 0 && pdb_open(&module->pdb, &module->pdb_file, &error);
    bool matches = opened && pdb_identity_equal(&module->pdb.identity, &module->image.pdb);
    if (matches && file_module_take_pdb(module, found->name, &error)) {
        found_use(found, "pdb", &store->base);
        return true;
    }
    if (opened && !matches && has_its_name && module->base.naming == NAMING_PDB_MISSING) {
        bool same_guid = !memcmp(module->pdb.identity.guid, module->image.pdb.guid, GUID_BYTES);
        module->base.naming = NAMING_PDB_MISMATCH;
        module->base.problem = arena_printf(&store->base.arena,
                                            "%s is of another build: its %s differs (%s, not %s); "
                                            "give the PDB of the build that was run",
                                            found->name, same_guid ? "age" : "GUID",
                                            keep_identity(store, &module->pdb.identity),
                                            keep_identity(store, &module->image.pdb));
    } else if (matches || (!opened && has_its_name)) {
        module->base.naming = NAMING_PDB_UNREADABLE;
        module->base.problem = arena_printf(
            &store->base.arena, "%s cannot be read: %s; %s", found->name, error.message,
            module->pdb.is_managed
                ? "managed code is named by the runtime's events, so record them with rundown"
                : "copy it again");
    }
    drop_symbols(module);
    return false;
}

static bool find_pdb(FileModule *module)
{
    FileStore *store = module->store;
    Slice name = file_name_of(module, module->image.pdb_path);
    module->base.naming = NAMING_PDB_MISSING;
    module->base.problem =
        arena_printf(&store->base.arena, "%s was not found; " GIVE_IT, name.data);
    FoundList found = {0};
    finder_find(&store->finder, name, &found);
    size_t namesakes = found.count;
    finder_add_renamed(&store->finder, name, &found);
    bool ok = false;
    for (size_t i = 0; !ok && i < found.count; i++)
        ok = try_pdb(module, found.items[i], i < namesakes);
    ARRAY_FREE(found);
    return ok;
}

static bool try_map(FileModule *module, Found *found)
{
    Error error;
    OpenFile file = found_open(found, &error);
    if (file.fd < 0)
        return false;
    Source source = source_from_fd(file.fd, found->path, &LATE_PROGRESS);
    bool is_map = linker_map_recognise(source_peek(&source, 4096));
    bool ok = is_map && linker_map_read(&module->map, &source, &module->table, &error);
    source_close(&source);
    open_file_close(&file);
    uint32_t stamp = module->image.timestamp;
    if (ok && !stamp && has_binary(module))
        stamp = module->binary.timestamp;
    if (ok && (!stamp || stamp != module->map.timestamp))
        ok = error_set(&error, "its time stamp is %08X, and the image's is %08X",
                       module->map.timestamp, stamp);
    if (ok) {
        file_module_take_map(module, found->name);
        found_use(found, "map", &module->store->base);
        return true;
    }
    if (is_map)
        module->base.problem = arena_printf(&module->store->base.arena, "%s. %s is not used: %s",
                                            module->base.problem, found->name, error.message);
    drop_symbols(module);
    return false;
}

void file_module_learn_from_binary(FileModule *module)
{
    const Pe *pe = &module->binary;
    module->sought_binary = true;
    module->base.machine = pe->machine;
    module->image.size = pe->size;
    module->image.timestamp = pe->timestamp;
    module->image.pdb = pe->pdb;
    module->image.pdb_path =
        names_intern(module->store->names, slice_of(pe->pdb_path ? pe->pdb_path : ""));
}

void file_module_find_symbols(FileModule *module)
{
    module->base.problem = module->sought_binary
                               ? "the binary names none"
                               : "the trace does not say which PDB belongs to it; merge the trace "
                                 "on the machine that recorded it, or give the binary too";
    if (!module->image.pdb_path && module->image.timestamp && has_binary(module))
        file_module_learn_from_binary(module);
    if (module->image.pdb_path && find_pdb(module))
        return;
    FoundList maps = find_files(module->store, file_name_of(module, module->image.path), ".map");
    for (size_t i = 0; i < maps.count && !try_map(module, maps.items[i]);)
        i++;
    ARRAY_FREE(maps);
}
