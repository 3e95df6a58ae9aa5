#include "lab/sampler/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/sampler/pace.h"
#include "loaders/clr/metadata/assembly.h"
#include "loaders/clr/metadata/r2r_image.h"
#include "loaders/io/scan.h"
#include "model/trace/trace.h"

/* Mapping ids. The kernel has the upper half of the addresses, and no code lies in the first page.
 */
enum { KERNEL_ID = 1, MADE_UP_ID, FIRST_ID };
#define KERNEL_START (UINT64_C(0xFFFF) << 48)
enum { MADE_UP_START = 0x100, MADE_UP_SIZE = 0x10 };
/* Reading the list gets a 20th of our time, and may draw ahead, since new code comes in bursts. */
enum { IDLE_PER_LOOK = 20, MOST_AHEAD_NS = 2000000000 };

/* Microsoft's runtime is stripped, so its threads' names are all that tells these apart. The kernel
 * keeps 15 characters of a name. */
static const struct {
    const char *thread, *frame;
} runtime_threads[] = {
    {".NET Server GC", "[GC thread]"},          {".NET BGC", "[background GC thread]"},
    {".NET Tiered", "[background JIT thread]"}, {".NET Finalizer", "[finalizer thread]"},
    {".NET EventPipe", "[tracing thread]"},
};

static void announce(Mappings *mappings, uint64_t id, const CodeMapping *mapping, uint64_t time)
{
    Journal *journal = mappings->journal;
    const char *build = mapping->elf ? elf_file_build_id(mapping->elf) : "";
    if (*build) {
        journal_number(journal, id);
        journal_string(journal, slice_of(arena_printf(
                                    &mappings->arena,
                                    "{\"type\": \"ELF\",\"build_id\": \"%s\",\"p_vaddr\": "
                                    "\"0x%" PRIx64 "\",\"p_offset\": \"0x%" PRIx64 "\"%s}",
                                    build, mapping->start - mapping->bias, mapping->offset,
                                    mapping->is_single_file ? ",\"has_runtime\": true" : "")));
        journal_string(journal, slice_of(""));
        journal_add(journal, ENTRY_MAPPING_METADATA, mappings->own_pid, time, (Slice){0});
    }
    journal_number(journal, id);
    journal_number(journal, mapping->start);
    journal_number(journal, mapping->end - 1);
    journal_number(journal, mapping->offset);
    journal_string(journal, slice_of(mapping->path));
    journal_number(journal, *build ? id : 0);
    journal_add(journal, ENTRY_MAPPING, mappings->own_pid, time, (Slice){0});
}

static const char *root_path(Mappings *mappings)
{
    return arena_printf(&mappings->arena, "/proc/self/fd/%d", mappings->root);
}

static ElfFile *open_elf(Mappings *mappings, const CodeMapping *mapping, bool is_deleted)
{
    Arena *arena = &mappings->arena;
    if (strcmp(mapping->path, "[vdso]") == 0) {
        size_t size = mapping->end - mapping->start;
        char *bytes = arena_alloc(arena, size);
        return elf_file_of_bytes(
            (Slice){bytes, memory_read(mappings->memory, mapping->start, bytes, size)});
    }
    if (mapping->path[0] != '/')
        return NULL;
    /* Only root may open the very file that is mapped. After an upgrade, the path has another. */
    ElfFile *elf = elf_file_open(arena_printf(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                              mappings->pid, mapping->start, mapping->end));
    return elf || is_deleted
               ? elf
               : elf_file_open(arena_printf(arena, "%s%s", root_path(mappings), mapping->path));
}

static uint32_t find_id(const Mappings *mappings, uint64_t address)
{
    for (size_t low = 0, high = mappings->current.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const CodeMapping *mapping = mappings->all.items[mappings->current.items[middle]];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mappings->current.items[middle];
    }
    return NO_ID;
}

CodeMapping *mappings_find(const Mappings *mappings, uint64_t address)
{
    uint32_t id = find_id(mappings, address);
    return id == NO_ID ? NULL : mappings->all.items[id];
}

static MappingRole role_of(const Mappings *mappings, const CodeMapping *mapping)
{
    static const char *const starters[] = {"libc.so", "libc-2",     "libpthread",
                                           "ld-musl", "libhostfxr", "libhostpolicy"};
    Slice file = slice_file_name(slice_of(mapping->path));
    if (!mapping->elf)
        return MAPPING_MANAGED;
    if (mapping->is_single_file || slice_starts(file, "libcoreclr") ||
        slice_is(file, "libSystem.Native.so"))
        return MAPPING_RUNTIME;
    bool starts = !mappings->all.count; /* the program is mapped lowest */
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        starts |= slice_starts(file, starters[i]);
    return starts ? MAPPING_STARTS_THREADS : MAPPING_LIBRARY;
}

/* The id of the mapping that a line of /proc/PID/maps describes; NO_ID if it holds no code. */
static uint32_t read_mapping(Mappings *mappings, Slice line)
{
    char *rest = NULL;
    CodeMapping seen = {.start = strtoull(line.data, &rest, 16)};
    seen.end = strtoull(rest + 1, NULL, 16);
    slice_take_until(&line, " ");
    if (!slice_starts(slice_from(slice_take_until(&line, " "), 2), "x") || seen.start > INT64_MAX)
        return NO_ID;
    seen.offset = strtoull(slice_take_until(&line, " ").data, NULL, 16);
    slice_take_until(&line, " "); /* device */
    slice_take_until(&line, " "); /* inode */
    Slice path = slice_trim(line);
    bool is_deleted = slice_ends(path, " (deleted)");
    path.len -= is_deleted ? strlen(" (deleted)") : 0;
    path.len =
        slice_starts(path, "/memfd:doublemapper") || slice_starts(path, "[anon:") ? 0 : path.len;

    uint32_t id = find_id(mappings, seen.start);
    CodeMapping *known = id == NO_ID ? NULL : mappings->all.items[id];
    if (known && known->start == seen.start && slice_is(path, known->path) &&
        (known->end == seen.end || !path.len)) {
        known->end = seen.end; /* the runtime's heaps of code grow */
        return id;
    }
    seen.path = arena_copy(&mappings->arena, path.data, path.len);
    seen.elf = open_elf(mappings, &seen, is_deleted);
    /* A single-file program has its assemblies behind its own code. */
    if (seen.elf && !elf_file_has_code_from(seen.elf, seen.offset)) {
        elf_file_close(seen.elf);
        seen.elf = NULL;
    }
    seen.bias = seen.elf ? elf_file_bias(seen.elf, seen.start, seen.offset) : 0;
    seen.is_single_file = seen.elf && !slice_has(slice_file_name(path), ".so") &&
                          elf_file_exports(seen.elf, "DotNetRuntimeInfo");
    seen.role = role_of(mappings, &seen);
    CodeMapping *added = arena_alloc(&mappings->arena, sizeof *added);
    *added = seen;
    ARRAY_PUSH(mappings->all, added);
    return (uint32_t)mappings->all.count - 1;
}

/* False when no mapping has the address. */
static bool note_use(Mappings *mappings, uint64_t address, uint64_t time)
{
    uint32_t id = find_id(mappings, address);
    CodeMapping *mapping = id == NO_ID ? NULL : mappings->all.items[id];
    if (!mapping || !*mapping->path)
        return mapping;
    if (!mapping->is_announced)
        announce(mappings, FIRST_ID + id, mapping, time);
    mapping->is_announced = true;
    if (mapping->elf)
        map_slot(&mapping->used, address);
    return true;
}

bool mappings_refresh(Mappings *mappings)
{
    uint64_t now = clock_ns();
    if (now + MOST_AHEAD_NS < mappings->looks_paid_at)
        return false;
    Arena arena = {0};
    IdList current = {0};
    uint64_t used = pace_cpu_ns();
    Slice rest = file_of_process((uint64_t)mappings->pid, "maps", &arena);
    mappings->looks_paid_at =
        MAX(mappings->looks_paid_at, now) + IDLE_PER_LOOK * (pace_cpu_ns() - used);
    uint64_t last_start = 0;
    while (rest.len) {
        Slice line = slice_take_until(&rest, "\n");
        last_start = strtoull(line.data, NULL, 16);
        uint32_t id = read_mapping(mappings, line);
        if (id != NO_ID)
            ARRAY_PUSH(current, id);
    }
    /* The list breaks off where the process ends, and its last samples need the rest. */
    for (const uint32_t *id = mappings->current.items; id < ARRAY_END(mappings->current); id++)
        if (mappings->all.items[*id]->start > last_start)
            ARRAY_PUSH(current, *id);
    ARRAY_FREE(mappings->current);
    mappings->current = current;
    arena_free(&arena);
    for (size_t i = 0; i < mappings->unplaced.capacity; i++)
        if (mappings->unplaced.slots[i].used)
            note_use(mappings, mappings->unplaced.slots[i].key, now);
    map_free(&mappings->unplaced);
    return last_start;
}

void mappings_open(Mappings *mappings, pid_t pid, uint32_t own_pid, Journal *journal,
                   Memory *memory)
{
    *mappings = (Mappings){.pid = pid, .own_pid = own_pid, .journal = journal, .memory = memory};
    mappings->root = open(arena_printf(&mappings->arena, "/proc/%d/root", pid),
                          O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    mappings_refresh(mappings);
}

void mappings_use(Mappings *mappings, uint64_t address, uint64_t time)
{
    if (!note_use(mappings, address, time))
        map_slot(&mappings->unplaced, address);
    if (mappings->unplaced.count)
        mappings_refresh(mappings);
}

void mappings_use_kernel(Mappings *mappings, uint64_t address, uint64_t time)
{
    if (!mappings->kernel_addresses.count)
        announce(mappings, KERNEL_ID,
                 &(CodeMapping){KERNEL_START, UINT64_MAX - MEMORY_PAGE + 1, .path = "vmlinux"},
                 time);
    map_slot(&mappings->kernel_addresses, address);
}

static void write_symbol(Mappings *mappings, JournalKind kind, uint64_t mapping_id,
                         Function function)
{
    Journal *journal = mappings->journal;
    Text name = {0};
    function_add_name(&function, &name);
    journal_number(journal, ++mappings->symbol_count);
    journal_number(journal, mapping_id);
    journal_number(journal, function.start);
    journal_number(journal, function.end - 1);
    journal_string(journal, text_slice(&name));
    journal_add(journal, kind, mappings->own_pid, clock_ns(), (Slice){0});
    text_free(&name);
}

/* The address of a frame that stands for no code. */
static uint64_t made_up_frame(Mappings *mappings, unsigned index, const char *name, uint64_t time)
{
    uint64_t start = MADE_UP_START + index * MADE_UP_SIZE;
    if (!mappings->made_up_frames)
        announce(mappings, MADE_UP_ID,
                 &(CodeMapping){MADE_UP_START, MEMORY_PAGE, .path = "runtime"}, time);
    if (!(mappings->made_up_frames >> index & 1))
        write_symbol(mappings, ENTRY_SYMBOL, MADE_UP_ID,
                     (Function){start, start + MADE_UP_SIZE, .name = name});
    mappings->made_up_frames |= 1U << index;
    return start + 1;
}

uint64_t mappings_thread_frame(Mappings *mappings, const char *thread_name, uint64_t time)
{
    for (unsigned i = 0; i < COUNT_OF(runtime_threads); i++)
        if (slice_starts(slice_of(thread_name), runtime_threads[i].thread))
            return made_up_frame(mappings, i, runtime_threads[i].frame, time);
    return 0;
}

uint64_t mappings_unseen_kernel_frame(Mappings *mappings, uint64_t time)
{
    if (!mappings->kernel_addresses.count) {
        mappings_use_kernel(mappings, KERNEL_START, time);
        write_symbol(mappings, ENTRY_SYMBOL, KERNEL_ID,
                     (Function){KERNEL_START, KERNEL_START + 1, .name = UNSEEN_KERNEL_FRAME});
    }
    return KERNEL_START;
}

/* Frees the table. */
static void write_symbols(Mappings *mappings, uint64_t mapping_id, const Map *used,
                          FunctionTable *table, uint64_t bias)
{
    bool *written = xcalloc(table->list.count + 1, sizeof *written);
    for (size_t i = 0; i < used->capacity; i++) {
        const Function *found =
            used->slots[i].used ? function_table_find(table, used->slots[i].key - bias) : NULL;
        if (!found || written[found - table->list.items])
            continue;
        written[found - table->list.items] = true;
        write_symbol(mappings, ENTRY_SYMBOL, mapping_id,
                     (Function){found->start + bias, found->end + bias, .name = found->name});
    }
    free(written);
    function_table_free(table);
}

/* What the runtime made, and does not list as a method, is a stub. */
static void write_stubs(Mappings *mappings, uint32_t id)
{
    CodeMapping heap = *mappings->all.items[id];
    heap.path = "/memfd:doublemapper"; /* for TraceEvent, the name of all such code */
    announce(mappings, FIRST_ID + id, &heap, clock_ns());
    write_symbol(mappings, ENTRY_STUB_SYMBOL, FIRST_ID + id,
                 (Function){heap.start, heap.end, .name = "stub <made by the runtime>"});
}

/* R2R code calls other methods through these, and no event tells of them. */
static void write_call_thunks(Mappings *mappings, size_t id)
{
    const CodeMapping *mapping = mappings->all.items[id];
    Assembly file = {
        .path = arena_printf(&mappings->arena, "%s%s", root_path(mappings), mapping->path)};
    Slice bytes = assembly_read_bytes(&file);
    image_cli_header(&file.image, bytes);
    R2rImage r2r;
    if (r2r_image_open(&r2r, &file.image) || r2r_image_open_composite(&r2r, &file.image)) {
        Cursor section = r2r_image_section(&r2r, R2R_CALL_THUNKS);
        Slice thunks = cursor_slice(&section, cursor_left(&section));
        uint64_t start =
            thunks.len ? mapping->start + (uint64_t)(thunks.data - bytes.data) - mapping->offset
                       : 0;
        if (start >= mapping->start && start < mapping->end)
            write_symbol(mappings, ENTRY_SYMBOL, FIRST_ID + id,
                         (Function){start, start + thunks.len, .name = "stub <R2R call thunk>"});
    }
    assembly_free(&file);
}

void mappings_close(Mappings *mappings)
{
    FunctionTable table = {0};
    mappings->looks_paid_at = 0;
    mappings_refresh(mappings);
    for (size_t i = 0; i < mappings->current.count; i++)
        if (!*mappings->all.items[mappings->current.items[i]]->path)
            write_stubs(mappings, mappings->current.items[i]);
    for (size_t id = 0; id < mappings->all.count; id++) {
        CodeMapping *mapping = mappings->all.items[id];
        if (mapping->used.count)
            elf_file_read_functions(mapping->elf, root_path(mappings), mapping->path, &table);
        else if (mapping->is_announced && !mapping->elf)
            write_call_thunks(mappings, id);
        write_symbols(mappings, FIRST_ID + id, &mapping->used, &table, mapping->bias);
        map_free(&mapping->used);
        elf_file_close(mapping->elf);
    }
    FILE *kallsyms = mappings->kernel_addresses.count > 1 ? fopen("/proc/kallsyms", "re") : NULL;
    if (kallsyms) {
        function_table_read_kallsyms(&table, kallsyms);
        fclose(kallsyms);
    }
    write_symbols(mappings, KERNEL_ID, &mappings->kernel_addresses, &table, 0);
    map_free(&mappings->kernel_addresses);
    close(mappings->root);
    ARRAY_FREE(mappings->all);
    ARRAY_FREE(mappings->current);
    arena_free(&mappings->arena);
}
