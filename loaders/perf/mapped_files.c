#include "loaders/perf/mapped_files.h"

#include <sys/utsname.h>

#include "loaders/perf/samples.h"

#define KERNEL_IMAGE "[kernel.kallsyms]"

enum { BUILD_ID_ROOM = 20, MISC_BUILD_ID_SIZE = 1 << 15 };

static uint32_t file_named(MappedFiles *files, Slice path)
{
    NameId id = names_intern(files->paths, path.len ? path : slice_of("[unknown]"));
    if (id > files->files.count)
        ARRAY_PUSH(files->files, (MappedFile){.path = names_text(files->paths, id)});
    return id - 1;
}

static void set_build_id(MappedFiles *files, uint32_t file, Slice id)
{
    Text hex = {0};
    for (size_t i = 0; i < id.len; i++)
        text_printf(&hex, "%02x", (uint8_t)id.data[i]);
    if (id.len)
        files->files.items[file].build_id = arena_strdup(&files->arena, text_str(&hex));
    text_free(&hex);
}

MappedFiles mapped_files_open(const Loading *loading, const DataHeader *header)
{
    struct utsname machine;
    MappedFiles files = {loading, .paths = names_new()};
    files.is_of_this_machine = uname(&machine) == 0 && slice_is(header->host, machine.nodename);
    Cursor list = header->build_ids;
    for (PerfRecord entry; cursor_left(&list) && perf_take_record(&list, &entry);) {
        cursor_u32(&entry.body); /* pid */
        Slice id = cursor_slice(&entry.body, BUILD_ID_ROOM);
        uint32_t size = cursor_u32(&entry.body) & UINT8_MAX;
        set_build_id(&files, file_named(&files, cursor_utf8(&entry.body)),
                     entry.misc & MISC_BUILD_ID_SIZE ? slice_until(id, size) : id);
    }
    return files;
}

void mapped_files_add(MappedFiles *files, const DataHeader *header, const PerfRecord *record)
{
    Cursor body = record->body;
    uint32_t pid = cursor_u32(&body);
    cursor_u32(&body); /* tid */
    FileMapping mapping = {.start = cursor_u64(&body)};
    uint64_t end = mapping.start + cursor_u64(&body);
    mapping.offset = cursor_u64(&body);
    Slice id = {"", 0};
    if (record->type == PERF_RECORD_MMAP2) {
        uint32_t size = cursor_u32(&body) & UINT8_MAX;
        id = slice_until(cursor_slice(&body, BUILD_ID_ROOM),
                         record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? size : 0);
        cursor_u64(&body); /* protection, flags */
    }
    Slice path = cursor_utf8(&body);
    struct utsname machine;
    if (slice_starts(path, KERNEL_IMAGE) && files->is_of_this_machine && uname(&machine) == 0 &&
        slice_is(header->kernel_release, machine.release))
        files->kernel_start = mapping.offset;
    if (body.failed || end <= mapping.start || (record->misc & PERF_RECORD_MISC_MMAP_DATA))
        return;
    mapping.file = file_named(files, path);
    set_build_id(files, mapping.file, id);
    ARRAY_PUSH(files->code, (CodeRange){pid, (uint32_t)files->mappings.count, mapping.start, end,
                                        (int64_t)(data_header_time_of(header, record) & INT64_MAX),
                                        TIME_NEVER, .from_is_hint = true});
    ARRAY_PUSH(files->mappings, mapping);
}

/* Old versions of perf pad a short id with zeros. */
static bool is_same_build(const char *recorded, const char *own)
{
    size_t len = strlen(own);
    return len && strncmp(recorded, own, len) == 0 && !recorded[len + strspn(recorded + len, "0")];
}

static void try_file(MappedFile *file, const char *path)
{
    ElfFile *elf = file->elf ? NULL : elf_file_open(path);
    if (elf && (!file->build_id || is_same_build(file->build_id, elf_file_build_id(elf)))) {
        file->elf = elf;
        elf_file_read_functions(elf, "", path, &file->functions);
    } else {
        elf_file_close(elf);
    }
}

/* Without a build id, only the machine that recorded it can have the right file. */
static void seek_file(MappedFiles *files, MappedFile *file)
{
    const char *id = file->build_id;
    const char *home = getenv("HOME");
    SymbolPlaces places = files->loading->symbol_places;
    file->was_sought = true;
    for (size_t i = 0; id && i < places.count; i++)
        try_file(file, arena_printf(&files->arena, "%s/%s", places.paths[i],
                                    slice_file_name(slice_of(file->path)).data));
    if (*file->path == '/' && (id || files->is_of_this_machine))
        try_file(file, file->path);
    /* perf record keeps a copy of each file that had samples. */
    if (id && home)
        try_file(file, arena_printf(&files->arena, "%s/.debug/.build-id/%.2s/%s/%s", home, id,
                                    id + 2, strcmp(file->path, "[vdso]") == 0 ? "vdso" : "elf"));
    Trace *trace = files->loading->input->trace;
    if (id)
        ARRAY_PUSH(trace->build_ids,
                   (BuildId){names_intern(trace->names, frame_module_of_path(slice_of(file->path))),
                             names_intern(trace->names, slice_of(id))});
}

static void spell(const Function *function, const char *nameless, const char *image, Text *out)
{
    if (function)
        function_add_name(function, out);
    text_printf(out, "%s (%s)", function ? "" : nameless, image);
}

void mapped_files_spell(MappedFiles *files, uint32_t mapping, uint64_t address, Text *out)
{
    FileMapping place = files->mappings.items[mapping];
    MappedFile *file = &files->files.items[place.file];
    if (!file->was_sought)
        seek_file(files, file);
    uint64_t bias = file->elf ? elf_file_bias(file->elf, place.start, place.offset) : 0;
    spell(function_table_find(&file->functions, address - bias),
          file->elf ? PERF_STRIPPED_SYMBOL : "[unknown]", file->path, out);
}

/* Each boot puts the kernel at another address. */
void mapped_files_spell_kernel(MappedFiles *files, uint64_t address, Text *out)
{
    FILE *list =
        files->kernel_start && !files->has_read_kernel ? fopen("/proc/kallsyms", "re") : NULL;
    files->has_read_kernel = true;
    if (list) {
        function_table_read_kallsyms(&files->kernel, list);
        fclose(list);
        const Function *first = files->kernel.list.items;
        if (first && first->start != files->kernel_start)
            function_table_free(&files->kernel);
    }
    spell(function_table_find(&files->kernel, address), "[unknown]", KERNEL_IMAGE, out);
}

void mapped_files_free(MappedFiles *files)
{
    for (size_t i = 0; i < files->files.count; i++) {
        elf_file_close(files->files.items[i].elf);
        function_table_free(&files->files.items[i].functions);
    }
    names_free(files->paths);
    ARRAY_FREE(files->files);
    ARRAY_FREE(files->mappings);
    ARRAY_FREE(files->code);
    function_table_free(&files->kernel);
    arena_free(&files->arena);
}
