#include "lab/experiment/source_lines.h"

#include <string.h>

#include "lab/shim/shim.h"
#include "loaders/clr/metadata/assembly.h"
#include "loaders/native/symbols.h"
#include "model/pgo/flow.h"
#include "model/pgo/il.h"

typedef struct {
    Names *names;
    NativeStore *symbols;
    ARRAY(Assembly *) assemblies;
    Arena *arena;
} LineFinder;

/* What a "from" line says. */
typedef struct {
    unsigned long attempt, depth;
    size_t position;
    uint32_t offset, previous;
    const char *path;
} LoggedStatement;

static Assembly *assembly_at(LineFinder *finder, const char *path)
{
    for (size_t i = 0; i < finder->assemblies.count; i++)
        if (strcmp(finder->assemblies.items[i]->path, path) == 0)
            return finder->assemblies.items[i];
    Assembly *assembly = arena_alloc(finder->arena, sizeof *assembly);
    assembly->path = path;
    ARRAY_PUSH(finder->assemblies, assembly);
    return assembly;
}

/* The method whose IL starts at this place in the file. 0 if none does, or if several do, since
 * compilers let methods with equal IL share it. */
static Token method_at(Assembly *assembly, size_t position, MethodIl *found)
{
    const Image *image = &assembly->image;
    Token method = 0;
    size_t count = 0;
    for (Token row = token_of(TABLE_METHOD_DEF, 1); image_has_row(image, row); row++) {
        MethodIl il = {0};
        if (image_method_body(image, row, &assembly->arena, &il) &&
            (size_t)((const char *)il.code - assembly->bytes) == position) {
            *found = il;
            method = row;
            count++;
        }
    }
    return count == 1 ? method : 0;
}

static bool ends_by_storing_a_local(const MethodIl *il, uint32_t from, uint32_t to)
{
    enum { STLOC_0 = 0x0A, STLOC_3 = 0x0D, STLOC_S = 0x13, STLOC = 0xFE0E };
    IlInstruction last = {.next = from};
    while (last.next < MIN(to, il->size))
        last = il_decode(il, (uint32_t)last.next);
    return (last.op >= STLOC_0 && last.op <= STLOC_3) || last.op == STLOC_S || last.op == STLOC;
}

/* The JIT moves the value of a local that is used once into the statement that uses it, which then
 * stands for both lines. So this goes back over the stores that it has no statement for. */
static const SequencePoint *first_merged(const MethodIl *il, SequencePoints points,
                                         const SequencePoint *point, uint32_t previous)
{
    const SequencePoint *kept =
        previous == UINT32_MAX ? NULL : sequence_points_find(points, previous);
    FlowGraph graph = {0};
    for (bool goes_on = point != kept && flow_build(&graph, il); goes_on;) {
        const SequencePoint *before = point - (point != points.items);
        goes_on = before != point && before != kept && before->line &&
                  before->line <= point->line && before->file == point->file &&
                  !flow_starts_block(&graph, (int32_t)point->il_offset) &&
                  ends_by_storing_a_local(il, before->il_offset, point->il_offset);
        point = goes_on ? before : point;
    }
    flow_free(&graph);
    return point;
}

static void add_text(const SourceText *source, uint32_t first, uint32_t last, Text *out)
{
    enum { LONGEST = 400 };
    size_t start = out->len;
    for (size_t line = first; line <= MIN(last, source->lines.count); line++) {
        text_add(out, line > first ? " " : "");
        text_add_slice(out, slice_trim(source->lines.items[line - 1]));
    }
    text_truncate(out, out->len - start > LONGEST ? start : out->len);
}

/* Returns whether its lines are known. */
static bool add_lines(LineFinder *finder, const LoggedStatement *statement, Text *out)
{
    Assembly *assembly = assembly_at(finder, statement->path);
    if (!assembly_read(assembly, finder->names))
        return false;
    ManagedSymbols *symbols = finder->symbols->managed_symbols(
        finder->symbols, names_intern(finder->names, slice_of(statement->path)), 0,
        assembly->build);
    MethodIl il;
    Token method = symbols->problem ? 0 : method_at(assembly, statement->position, &il);
    SequencePoints points = method ? symbols->points(symbols, method) : (SequencePoints){0};
    const SequencePoint *last = sequence_points_find(points, statement->offset);
    if (!method || !last)
        return false;
    uint32_t first = first_merged(&il, points, last, statement->previous)->line;
    Slice name = slice_file_name(slice_of(last->file->path));
    text_printf(out, SOURCE_LINE_PREFIX "%lu %u %u\t%.*s\t", statement->attempt, first,
                last->end_line, (int)strcspn(name.data, "\t\n"), name.data);
    add_text(finder->symbols->source(finder->symbols, last->file), first, last->end_line, out);
    text_add(out, "\n");
    return true;
}

static LoggedStatement read_statement(char *fields)
{
    LoggedStatement statement;
    statement.attempt = strtoul(fields, &fields, 10);
    statement.depth = strtoul(fields, &fields, 10);
    statement.position = strtoull(fields, &fields, 10);
    statement.offset = (uint32_t)strtoul(fields, &fields, 10);
    statement.previous = (uint32_t)strtoul(fields, &fields, 10);
    statement.path = fields + strspn(fields, " ");
    return statement;
}

const char *source_lines_resolve(const char *log, Arena *arena)
{
    LineFinder finder = {names_new(), .arena = arena};
    Trace owner = {0};
    symbols_attach(&owner, &(Loading){.names = finder.names});
    finder.symbols = owner.native.store;
    Text out = {0};
    bool is_placed = false;
    for (Slice rest = slice_of(log); rest.len;) {
        Slice line = slice_take_until(&rest, "\n");
        if (!slice_take_prefix(&line, SHIM_FROM)) {
            text_printf(&out, "%.*s\n", (int)line.len, line.data);
            continue;
        }
        LoggedStatement statement = read_statement(arena_copy(arena, line.data, line.len));
        is_placed = (is_placed && statement.depth) || add_lines(&finder, &statement, &out);
    }
    const char *resolved = arena_strdup(arena, text_str(&out));
    for (size_t i = 0; i < finder.assemblies.count; i++)
        assembly_free(finder.assemblies.items[i]);
    ARRAY_FREE(finder.assemblies);
    finder.symbols->free(finder.symbols);
    names_free(finder.names);
    text_free(&out);
    return resolved;
}
