#include "loaders/elf/elf_module.h"

#include <gelf.h>

#include "loaders/elf/dwarf_lines.h"
#include "loaders/elf/elf_file.h"
#include "model/core/work.h"
#include "model/native/aot_names.h"

typedef struct {
    OpenFile file;
    ElfFile *elf; /* NULL when there is none */
} OpenElf;

typedef struct {
    NativeModule base;
    NativeStore *store;
    const char *build_id;
    const char *refusal; /* of a file that has the name, and is not of this build */
    const char *no_code;
    OpenElf binary, debug;
    FunctionTable table;
    NativeFunction *functions; /* each gets its name when it is asked for */
    DwarfLines lines;
    bool sought_lines;
    Slice name;
    bool is_native_aot;
} ElfModule;

static void close_elf(OpenElf *open)
{
    elf_file_close(open->elf);
    open_file_close(&open->file);
    open->elf = NULL;
}

/* A debug file keeps the headers of the binary's sections, without their bytes. */
static bool next_code_section(const ElfFile *file, Elf_Scn **section, GElf_Shdr *header)
{
    while (file && (*section = elf_nextscn(elf_file_handle(file), *section)))
        if (gelf_getshdr(*section, header) && header->sh_flags & SHF_EXECINSTR &&
            header->sh_addr < UINT32_MAX && header->sh_size < UINT32_MAX - header->sh_addr)
            return true;
    return false;
}

static bool holds_code(const ElfFile *file)
{
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    return next_code_section(file, &section, &header) && header.sh_type != SHT_NOBITS;
}

static void try_file(ElfModule *module, Found *found, bool has_its_name)
{
    Error error = {"it is not an ELF file"};
    OpenElf open = {.file = found_open(found, &error)};
    open.elf = open.file.fd < 0 ? NULL : elf_file_of_descriptor(open.file.fd);
    const char *id = open.elf ? elf_file_build_id(open.elf) : NULL;
    OpenElf *role = holds_code(open.elf) ? &module->binary : &module->debug;
    if (id && strcmp(id, module->build_id) == 0 && !role->elf) {
        *role = open;
        if (role == &module->debug || !module->base.file)
            module->base.file = found->name;
        found_use(found, role == &module->binary ? "binary" : "pdb", module->store);
        return;
    }
    if (id)
        error_set(&error, "it is of another build: its build id is %s, not %.200s",
                  *id ? id : "absent", module->build_id);
    if (has_its_name && !module->refusal && (!id || strcmp(id, module->build_id) != 0))
        module->refusal =
            arena_printf(&module->store->arena,
                         "%s does not match: %s; name the file that was run with --symbols",
                         found->name, error.message);
    close_elf(&open);
}

static void try_path(ElfModule *module, Finder *finder, const char *path)
{
    FoundList found = {0};
    Slice name = slice_file_name(slice_of(path));
    finder_find(finder, name, &found);
    finder_add_recorded(finder, path, &found);
    size_t namesakes = found.count;
    finder_add_renamed(finder, name, &found);
    for (size_t i = 0; i < found.count && !(module->binary.elf && module->debug.elf); i++)
        try_file(module, found.items[i], i < namesakes);
    ARRAY_FREE(found);
}

static const NativeFunction *function(NativeModule *base, uint32_t index)
{
    ElfModule *module = (ElfModule *)base;
    NativeFunction *known = &module->functions[index];
    if (!known->name) {
        const Function *symbol = &module->table.list.items[index];
        Text name = {0};
        function_add_name(symbol, &name);
        *known = (NativeFunction){(uint32_t)symbol->start, (uint32_t)(symbol->end - symbol->start),
                                  arena_strdup(&module->table.arena, text_str(&name)),
                                  .names = {&known->name, 1}, .procedures = {&known->name, 1}};
        text_clear(&name);
        if (module->is_native_aot &&
            aot_name_spell(&name, slice_of(known->name), module->name, &(NameParts){0}))
            known->managed = arena_strdup(&module->table.arena, text_str(&name));
        text_free(&name);
    }
    return known;
}

/* libdw 0.188 reads past a table of strings whose last one has no end. */
static Dwarf *open_dwarf(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; dwarf && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        bool has_strings =
            name && (slice_ends(slice_of(name), "_str") || slice_ends(slice_of(name), "_str.dwo"));
        const Elf_Data *data = has_strings ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1]) {
            dwarf_end(dwarf);
            return NULL;
        }
    }
    return dwarf;
}

static void locate(NativeModule *base, uint32_t index, uint32_t rva, SourceFrames *out)
{
    ElfModule *module = (ElfModule *)base;
    const NativeFunction *known = function(base, index);
    const OpenElf *files[] = {&module->debug, &module->binary};
    out->count = 0;
    ARRAY_PUSH(*out, (SourceFrame){.function = known->name});
    if (work_report(0, 0) == WORK_DISCARDED)
        return;
    for (size_t i = 0; !module->sought_lines && i < COUNT_OF(files); i++)
        if (files[i]->elf && !module->lines.dwarf)
            module->lines.dwarf = open_dwarf(elf_file_handle(files[i]->elf));
    module->sought_lines = true;
    dwarf_lines_locate(&module->lines, known->rva, rva, out);
}

static const char *code(NativeModule *base, uint32_t rva, uint32_t size, Text *out)
{
    ElfModule *module = (ElfModule *)base;
    const OpenFile *file = &module->binary.file;
    GElf_Shdr header;
    text_clear(out);
    for (Elf_Scn *section = NULL; next_code_section(module->binary.elf, &section, &header);) {
        if (rva >= header.sh_addr && (uint64_t)rva + size <= header.sh_addr + header.sh_size &&
            size <= file->size &&
            open_file_read(file, header.sh_offset + rva - header.sh_addr, text_room(out, size),
                           size)) {
            text_truncate(out, size);
            return NULL;
        }
    }
    return module->binary.elf
               ? "the binary does not hold these bytes, or has changed since it was opened"
               : module->no_code;
}

static bool stack_size(NativeModule *base, uint32_t index, uint32_t *bytes)
{
    return false;
}

static void read_layout(ElfModule *module, const ElfFile *file)
{
    GElf_Ehdr head = {0};
    GElf_Shdr header;
    size_t names = 0;
    gelf_getehdr(elf_file_handle(file), &head);
    elf_getshdrstrndx(elf_file_handle(file), &names);
    module->base.machine = head.e_machine == EM_X86_64 ? MACHINE_X64
                           : head.e_machine == EM_386  ? MACHINE_X86
                                                       : MACHINE_OTHER;
    for (Elf_Scn *at = NULL; next_code_section(file, &at, &header);) {
        Section section = {"", (uint32_t)header.sh_addr, (uint32_t)header.sh_size, true};
        const char *name = elf_strptr(elf_file_handle(file), names, header.sh_name);
        snprintf(section.name, sizeof section.name, "%s", name ? name : "");
        ARRAY_PUSH(module->base.sections, section);
    }
}

static void read_functions(ElfModule *module)
{
    FunctionTable *table = &module->table;
    if (module->binary.elf && work_report(0, 3) != WORK_DISCARDED)
        elf_file_add_functions(module->binary.elf, table);
    if (module->debug.elf && work_report(1, 3) != WORK_DISCARDED)
        elf_file_add_functions(module->debug.elf, table);
    if (work_report(2, 3) == WORK_DISCARDED)
        return;
    function_table_seal(table);
    size_t kept = 0;
    for (size_t i = 0; i < table->list.count; i++) {
        Function symbol = table->list.items[i];
        if (symbol.start >= symbol.end || symbol.end >= UINT32_MAX)
            continue;
        ARRAY_PUSH(module->base.ranges,
                   (FunctionRange){(uint32_t)symbol.start, (uint32_t)symbol.end, (uint32_t)kept});
        table->list.items[kept++] = symbol;
        module->is_native_aot |= aot_name_is_of_runtime(slice_of(symbol.name));
    }
    module->base.function_count = (uint32_t)(table->list.count = kept);
    module->functions = xcalloc(kept + 1, sizeof *module->functions);
}

NativeModule *elf_module_open(NativeStore *store, Finder *finder, const char *path,
                              const char *build_id)
{
    Arena *arena = &store->arena;
    ElfModule *module = xmalloc(1, sizeof *module);
    *module = (ElfModule){{.naming = NAMING_NOT_NAMED,
                           .function = function,
                           .locate = locate,
                           .code = code,
                           .stack_size = stack_size},
                          store,
                          build_id,
                          .binary.file = CLOSED_FILE,
                          .debug.file = CLOSED_FILE,
                          .name = slice_file_name(slice_of(path))};
    try_path(module, finder, path);
    module->no_code = module->refusal ? module->refusal
                                      : arena_printf(arena,
                                                     "%s was not found; put it beside the trace, "
                                                     "or name its folder with --symbols",
                                                     slice_file_name(slice_of(path)).data);
    try_path(module, finder, arena_printf(arena, "%s.dbg", path));
    try_path(module, finder, arena_printf(arena, "%s.debug", path));
    try_path(module, finder,
             arena_printf(arena, "/usr/lib/debug/.build-id/%.2s/%s.debug", build_id,
                          slice_from(slice_of(build_id), 2).data));
    const ElfFile *either = module->binary.elf ? module->binary.elf : module->debug.elf;
    module->base.problem = !either ? module->no_code : module->debug.elf ? NULL : module->refusal;
    if (either) {
        module->base.naming = NAMING_RESOLVED;
        module->base.kind = SYMBOLS_ELF;
        read_layout(module, either);
        read_functions(module);
    }
    return &module->base;
}

void elf_module_free(NativeModule *base)
{
    ElfModule *module = (ElfModule *)base;
    dwarf_lines_free(&module->lines);
    close_elf(&module->binary);
    close_elf(&module->debug);
    function_table_free(&module->table);
    free(module->functions);
    ARRAY_FREE(base->ranges);
    ARRAY_FREE(base->sections);
    free(module);
}
