#include "model/source/place.h"

#include "model/native/chain.h"

static const struct {
    const char *key, *words;
} kinds[] = {
    [PLACE_LINE] = {NULL, NULL},
    [PLACE_PROLOG] = {"prolog", "the prolog"},
    [PLACE_EPILOG] = {"epilog", "the epilog"},
    [PLACE_NO_STATEMENT] = {"no_statement", "compiler-generated code"},
    [PLACE_PRECOMPILED] = {"precompiled", "precompiled code, which has no lines"},
    [PLACE_NO_IL_MAP] = {"no_il_map", "code without an IL map"},
    [PLACE_NO_SYMBOLS] = {"no_symbols", "no line information"},
    [PLACE_NO_ADDRESS] = {"no_address", "samples without an address"},
};

const char *place_kind_key(SourcePlaceKind kind)
{
    return kinds[kind].key;
}

const char *place_kind_words(SourcePlaceKind kind)
{
    return kinds[kind].words;
}

/* Where a sampler interrupted the program; 0 for an event, which the program calls into. */
static uint64_t interrupted_at(const Stacks *stacks, const Measure *measure, NameId addresses)
{
    Slice recorded = names_slice(stacks->addresses, addresses);
    bool interrupts = !measure_is_of_events(measure) && measure->kind != MEASURE_BLOCKED;
    for (size_t i = 0; interrupts && i < recorded.len / stacks->address_size; i++) {
        uint64_t address = stack_address_at(recorded, i, stacks->address_size);
        if (address <= INT64_MAX) /* below the kernel */
            return address;
    }
    return 0;
}

/* The processor raises these, so the thrower's address is of the instruction itself. */
static bool is_fault(const CostProfile *profile, NameId label)
{
    Slice type = names_slice(profile->trace->names, label);
    return profile->measure->kind == MEASURE_THROW && (slice_ends(type, "NullReferenceException") ||
                                                       slice_ends(type, "DivideByZeroException"));
}

void place_list_sites(const CostProfile *profile, const AddressCost *stack, CodeSites *out)
{
    const Trace *trace = profile->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    IdList offsets = {0};
    uint64_t interrupted = 0;
    if (stack->addresses) {
        interrupted = interrupted_at(&trace->stacks, profile->measure, stack->addresses);
        trace_frame_offsets(trace, stack->stack, stack->addresses, &offsets);
    }
    out->count = 0;
    for (StackId at = stack->stack; at != EMPTY_STACK; at = nodes[at].caller) {
        CodeSite site = {nodes[at].version,
                         out->count < offsets.count ? offsets.items[out->count] : NO_ID};
        if (site.offset != NO_ID) {
            bool is_exact =
                trace->versions.items[site.version].start + site.offset == interrupted ||
                (!out->count && is_fault(profile, stack->label));
            interrupted = is_exact ? 0 : interrupted;
            site.offset -= site.offset && !is_exact;
        }
        ARRAY_PUSH(*out, site);
    }
    ARRAY_FREE(offsets);
}

SequencePoints place_points_of(const Trace *trace, const Method *method, SourcePlace *why_not)
{
    NativeStore *store = trace->native.store;
    SourcePlace place = {PLACE_NO_SYMBOLS, .problem = "the trace does not name its module; record "
                                                      "it with rundown"};
    SequencePoints points = {0};
    const Module *module = trace_module_of(trace, method);
    if (method->dynamic || method->kind != METHOD_MANAGED) {
        place.kind = PLACE_NO_STATEMENT;
    } else if (method->token && module && store) {
        ManagedSymbols *symbols =
            store->managed_symbols(store, module->path, module->pdb_path, module->build);
        points = symbols->problem
                     ? code_details_lines(&trace->details, module->build, method->token)
                     : symbols->points(symbols, method->token);
        place = (SourcePlace){symbols->problem ? PLACE_NO_SYMBOLS : PLACE_NO_STATEMENT,
                              .problem = symbols->problem, .is_refused = symbols->is_refused};
    }
    if (why_not && !points.count)
        *why_not = place;
    return points;
}

static bool is_one_line(SequencePoints points)
{
    const SequencePoint *first = points.items;
    for (size_t i = 0; i < points.count; i++)
        if (points.items[i].line &&
            (points.items[i].line != first->line || points.items[i].file != first->file))
            return false;
    return first->line;
}

static const SequencePoint *point_at(SequencePoints points, uint32_t il_offset)
{
    return il_offset == IL_NONE || il_offset == IL_PROLOG || il_offset == IL_EPILOG
               ? NULL
               : sequence_points_find(points, il_offset);
}

/* The JIT leaves parts of inlined code unmapped. Within the code of one line, they are that line's.
 */
static const SequencePoint *point_around(SequencePoints points, IlMap map, uint32_t native_offset)
{
    uint32_t offsets[2];
    il_map_find_neighbours(map, native_offset, &offsets[0], &offsets[1]);
    const SequencePoint *before = point_at(points, offsets[0]);
    const SequencePoint *after = point_at(points, offsets[1]);
    return before && after && before->line == after->line && before->file == after->file ? before
                                                                                         : NULL;
}

static SourcePlace place_in_jitted(const Trace *trace, CodeSite site)
{
    SourcePlace place = {.kind = PLACE_NO_STATEMENT};
    SequencePoints points = place_points_of(trace, trace_method_of(trace, site.version), &place);
    IlMap map = code_details_il_map(&trace->details, site.version);
    if (!points.count)
        return place;
    if (is_one_line(points))
        return (SourcePlace){PLACE_LINE, *points.items[0].file, .line = points.items[0].line};
    if (!map.count)
        return (SourcePlace){.kind = PLACE_NO_IL_MAP};
    uint32_t il_offset = il_map_find(map, site.offset);
    if (il_offset == IL_PROLOG || il_offset == IL_EPILOG)
        return (SourcePlace){.kind = il_offset == IL_PROLOG ? PLACE_PROLOG : PLACE_EPILOG};
    const SequencePoint *point =
        il_offset == IL_NONE ? point_around(points, map, site.offset) : point_at(points, il_offset);
    return point ? (SourcePlace){PLACE_LINE, *point->file, .line = point->line} : place;
}

/* IL2CPP's functions have the C# line where that is known. */
static SourcePlace place_in_image(const Trace *trace, const NativeSite *site)
{
    NativeStore *store = trace->native.store;
    NativeModule *module = native_module(&trace->native, site->image);
    SourcePlace place = {PLACE_NO_SYMBOLS, .problem = module->problem,
                         .is_refused = module->naming == NAMING_PDB_MISMATCH};
    if (!place.problem && module->kind == SYMBOLS_ELF)
        place.problem =
            "native code has lines only in its debug file; name its folder with --symbols";
    if (site->function == NO_ID)
        return place;
    const NativeFunction *function = module->function(module, site->function);
    SourceFrames frames = {0};
    module->locate(module, site->function, function->rva, &frames);
    SourceFrame start = frames.items[0];
    module->locate(module, site->function, site->rva, &frames);
    SourceFrame frame = frames.items[0];
    ARRAY_FREE(frames);
    if (!frame.file.path)
        return start.file.path ? (SourcePlace){.kind = PLACE_NO_STATEMENT} : place;
    ManagedLine managed = il2cpp_parse(slice_of(function->name), &(GeneratedName){0})
                              ? chain_managed_line(store, &frame, start.line, &store->arena)
                              : (ManagedLine){0};
    return managed.path
               ? (SourcePlace){PLACE_LINE, {managed.path, slice_of("")}, .line = managed.line}
               : (SourcePlace){PLACE_LINE, frame.file, .line = frame.line};
}

SourcePlace place_of_site(const Trace *trace, CodeSite site)
{
    NativeSite native;
    CodeKind kind = trace->versions.items[site.version].kind;
    if (kind != CODE_NGEN && native_site_at(trace, site.version, site.offset, &native))
        return place_in_image(trace, &native);
    if (code_kind_is_precompiled(kind) && !trace_method_of(trace, site.version)->is_native_aot)
        return (SourcePlace){.kind = PLACE_PRECOMPILED};
    if (site.offset == NO_ID)
        return (SourcePlace){.kind = PLACE_NO_ADDRESS};
    if (kind == CODE_NATIVE || kind == CODE_AOT)
        return (SourcePlace){.kind = PLACE_NO_SYMBOLS};
    return place_in_jitted(trace, site);
}
