#include "loaders/native/symbols.h"

#include <fcntl.h>

#include "loaders/elf/elf_module.h"
#include "loaders/io/spool.h"
#include "loaders/native/store.h"

static NativeModule *unread_module(FileStore *store)
{
    if (!store->unread) {
        store->unread = file_module_new(store, &(NativeImage){0});
        store->modules.count--;
        store->unread->sought_binary = true;
        store->unread->base.problem = store->unread->binary_problem = "it was not read";
    }
    return &store->unread->base;
}

static NativeModule *open_elf_module(FileStore *store, const NativeImage *image)
{
    uint32_t *id = map_slot(&store->elf_module_by_file, map_pair(image->path, image->build_id));
    if (*id != NO_ID)
        return store->elf_modules.items[*id];
    if (work_state() == WORK_DISCARDED)
        return unread_module(store);
    NativeModule *module =
        elf_module_open(&store->base, &store->finder, names_text(store->names, image->path),
                        names_text(store->names, image->build_id));
    if (work_state() == WORK_DISCARDED) {
        elf_module_free(module);
        return unread_module(store);
    }
    *id = (uint32_t)store->elf_modules.count;
    ARRAY_PUSH(store->elf_modules, module);
    return module;
}

/* Processes may map one file at different bases. */
static NativeModule *open_module(NativeStore *base, const NativeImage *image)
{
    FileStore *store = (FileStore *)base;
    if (image->build_id)
        return open_elf_module(store, image);
    for (size_t i = 0; i < store->modules.count; i++) {
        const NativeImage *known = &store->modules.items[i]->image;
        if (known->path == image->path && known->size == image->size &&
            known->timestamp == image->timestamp && pdb_identity_equal(&known->pdb, &image->pdb))
            return &store->modules.items[i]->base;
    }
    if (work_state() == WORK_DISCARDED)
        return unread_module(store);
    FileModule *module = file_module_new(store, image);
    file_module_find_symbols(module);
    if (work_state() != WORK_DISCARDED)
        return &module->base;
    file_module_free(store->modules.items[--store->modules.count]);
    return unread_module(store);
}

static ManagedSymbols *managed_symbols(NativeStore *base, NameId path, NameId pdb_path,
                                       NameId build)
{
    FileStore *store = (FileStore *)base;
    return managed_pdbs_find(&store->managed, base, &store->finder, names_text(store->names, path),
                             names_text(store->names, pdb_path), names_text(store->names, build));
}

static void free_store(NativeStore *base)
{
    FileStore *store = (FileStore *)base;
    for (size_t i = 0; i < store->modules.count; i++)
        file_module_free(store->modules.items[i]);
    if (store->unread)
        file_module_free(store->unread);
    ARRAY_FREE(store->modules);
    for (size_t i = 0; i < store->elf_modules.count; i++)
        elf_module_free(store->elf_modules.items[i]);
    ARRAY_FREE(store->elf_modules);
    map_free(&store->elf_module_by_file);
    ARRAY_FREE(base->used);
    ARRAY_FREE(base->bad_maps);
    side_files_free(store->side_files);
    managed_pdbs_free(&store->managed);
    finder_free(&store->finder);
    arena_free(&store->base.arena);
    free(store);
}

static FileStore *store_new(const Loading *loading)
{
    FileStore *store = xcalloc(1, sizeof *store);
    store->base =
        (NativeStore){.open = open_module, .managed_symbols = managed_symbols, .free = free_store};
    store->names = loading->names;
    side_files_attach(store);
    for (size_t i = 0; i < loading->symbol_places.count; i++)
        finder_add_place(&store->finder, PLACE_NAMED, loading->symbol_places.paths[i]);
    const Origin *origin = loading->origin;
    if (origin && loading->input->member && origin->repeatable)
        finder_add_archive(&store->finder, origin);
    if (origin && origin->repeatable && origin->spool < 0)
        finder_add_place(&store->finder, PLACE_BESIDE, origin->path);
    return store;
}

void symbols_attach(Trace *trace, const Loading *loading)
{
    if (!trace->native.store)
        trace->native.store = &store_new(loading)->base;
}

void symbols_set_root(Trace *trace, const char *root)
{
    ((FileStore *)trace->native.store)->finder.root = root;
}

static FileModule *begin_alone(const Loading *loading)
{
    FileStore *store = store_new(loading);
    NativeCode *native = loading->input->symbols = xcalloc(1, sizeof *native);
    *native = (NativeCode){.names = loading->names, .store = &store->base};
    return file_module_new(store, &(NativeImage){0});
}

static bool finish_alone(const Loading *loading, FileModule *module, const char *detail)
{
    static const char *const machines[] = {
        [MACHINE_OTHER] = "", [MACHINE_X86] = ", x86", [MACHINE_X64] = ", x64"};
    Input *input = loading->input;
    Slice name = slice_file_name(slice_of(input->member ? input->member : input->path));
    name.len -= slice_ends(name, ".gz") ? strlen(".gz") : 0;
    NativeImage image = module->image;
    image.name = names_intern(loading->names, slice_until(name, slice_find_last(name, '.')));
    image.module = &module->base;
    ARRAY_PUSH(input->symbols->images, image);
    input->format_detail =
        arena_printf(&input->arena, "%s%s", detail, machines[module->base.machine]);
    if (module->base.problem)
        notes_add(&input->notes, &input->arena, "symbols.weak", "%s", module->base.problem);
    return true;
}

/* A plain file is left unread, since it may be large. */
static OpenFile open_input(const Loading *loading, Error *error)
{
    const Origin *origin = loading->origin;
    if (!origin->repeatable || origin->packed)
        return open_file_of(spool_source(loading->source, error));
    OpenFile file = open_file_of(origin_open(origin, error));
    source_abandon(loading->source);
    loading->input->bytes = file.size;
    return file;
}

#define COPY_AGAIN "copy it from the build again"

static bool advise(Error *error, const char *advice)
{
    Error cause = *error;
    return error_set(error, "%.900s; %s", cause.message, advice);
}

static bool is_pdb(Slice head)
{
    return slice_starts(head, MSF_MAGIC);
}

static bool load_pdb(const Loading *loading, Error *error)
{
    FileModule *module = begin_alone(loading);
    module->pdb_file = open_input(loading, error);
    if (module->pdb_file.fd < 0)
        return false;
    if (!pdb_open(&module->pdb, &module->pdb_file, error) ||
        !file_module_take_pdb(module, loading->input->name, error)) {
        if (loading->is_lookalike)
            *loading->is_lookalike = module->pdb.is_managed;
        return advise(error, module->pdb.is_managed
                                 ? "for source lines, build with DebugType portable"
                                 : COPY_AGAIN);
    }
    const Input *input = loading->input;
    module->image.pdb = module->pdb.identity;
    module->image.pdb_path =
        names_intern(loading->names, slice_of(input->member ? input->member : input->path));
    return finish_alone(loading, module, "PDB");
}

static bool load_pe(const Loading *loading, Error *error)
{
    const Input *input = loading->input;
    FileModule *module = begin_alone(loading);
    module->binary_file = open_input(loading, error);
    if (module->binary_file.fd < 0)
        return false;
    if (!pe_open(&module->binary, &module->binary_file, error))
        return advise(error, COPY_AGAIN);
    module->image.path =
        names_intern(loading->names, slice_of(input->member ? input->member : input->path));
    module->image.base = module->binary.base;
    file_module_learn_from_binary(module);
    file_module_find_symbols(module);
    if (module->base.kind == SYMBOLS_NONE)
        file_module_take_exports(module, input->name);
    return finish_alone(loading, module, "PE binary");
}

static bool load_map(const Loading *loading, Error *error)
{
    FileModule *module = begin_alone(loading);
    if (!linker_map_read(&module->map, loading->source, &module->table, error))
        return advise(error, COPY_AGAIN);
    module->image.base = module->map.base;
    module->image.timestamp = module->map.timestamp;
    file_module_take_map(module, loading->input->name);
    return finish_alone(loading, module, "linker map");
}

const Format pdb_format = {"pdb", is_pdb, load_pdb};
const Format pe_format = {"pe", pe_is_native, load_pe};
const Format linker_map_format = {"linker-map", linker_map_recognise, load_map};

bool symbols_may_use(const Format *format, const char *name)
{
    static const char *const endings[] = {".so",
                                          ".dbg",
                                          ".debug",
                                          ".pdb",
                                          ".cpp",
                                          ".h",
                                          ".cs",
                                          ".fs",
                                          ".vb",
                                          "MethodMap.tsv",
                                          "LineNumberMappings.json"};
    for (size_t i = 0; !format && i < COUNT_OF(endings); i++)
        if (slice_ends(slice_of(name), endings[i]))
            return true;
    return format == &pdb_format || format == &pe_format || format == &linker_map_format;
}

bool symbols_are_at(const char *path)
{
    enum { HEAD_BYTES = 4096 };
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode);
    char bytes[HEAD_BYTES];
    OpenFile file = open_file_of(open(path, O_RDONLY | O_CLOEXEC));
    Slice head = {bytes, (size_t)MIN(file.size, (uint64_t)sizeof bytes)};
    bool is_read = open_file_read(&file, 0, bytes, head.len);
    open_file_close(&file);
    return is_read && (is_pdb(head) || pe_is_native(head) || linker_map_recognise(head));
}
