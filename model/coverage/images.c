#include "model/coverage/images.h"

static bool is_in_shared_framework(Slice path)
{
    return slice_find(path, "/shared/Microsoft.") < path.len ||
           slice_find(path, "\\shared\\Microsoft.") < path.len;
}

/* The shared framework has R2R code. A program that carries its own may have had it trimmed away.
 */
static void find_switched_off(ModuleImages *images)
{
    const Trace *trace = images->coverage->trace;
    uint8_t *off = images->runs_without_r2r = xcalloc(trace->processes.count, sizeof *off);
    for (size_t i = 0; i < trace->modules.count; i++)
        if (slice_is(names_slice(trace->names, trace->modules.items[i].name),
                     "System.Private.CoreLib"))
            off[trace->modules.items[i].process] =
                images->modules[i].is_of_framework ? ANSWER_YES : ANSWER_MAYBE;
    for (size_t i = 0; i < trace->modules.count; i++)
        if (trace->modules.items[i].r2r || images->modules[i].bound || images->modules[i].has_ngen)
            off[trace->modules.items[i].process] = ANSWER_NO;
}

ModuleImages module_images_of(const Coverage *coverage)
{
    const Trace *trace = coverage->trace;
    ModuleImages images = {coverage, .modules = xcalloc(trace->modules.count, sizeof(ModuleImage))};
    for (size_t i = 0; i < trace->modules.count; i++)
        images.modules[i].is_of_framework =
            is_in_shared_framework(names_slice(trace->names, trace->modules.items[i].path));
    for (MethodId id = 0; id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        if (!method->module_number || method->dynamic || method->kind != METHOD_MANAGED)
            continue;
        ModuleImage *image = &images.modules[method->module_number - 1];
        bool bound = traced_method_had_r2r(trace, method);
        ARRAY_PUSH(image->methods, id);
        image->bound += bound;
        image->without_r2r += !bound && coverage->methods[id].present &&
                              !(coverage->methods[id].kinds & PRECOMPILED_KINDS);
        image->has_ngen |= (coverage->methods[id].kinds & KIND_BIT(CODE_NGEN)) != 0;
        image->passed_over +=
            !bound && !method->r2r_rejected && !traced_method_is_instantiation(trace, method);
        images.is_tiered |= coverage->methods[id].kinds & KIND_BIT(CODE_TIER0);
    }
    find_switched_off(&images);
    return images;
}

void module_images_free(ModuleImages *images)
{
    for (size_t i = 0; images->modules && i < images->coverage->trace->modules.count; i++)
        ARRAY_FREE(images->modules[i].methods);
    free(images->modules);
    free(images->runs_without_r2r);
    *images = (ModuleImages){0};
}

Answer module_images_runtime_loads(const Trace *trace, uint32_t process, unsigned format)
{
    static const unsigned formats[] = {[7] = 8, [8] = 9, [9] = 10, [10] = 16};
    const char *version = trace_text(trace, trace->processes.items[process].runtime_version);
    unsigned long runtime = strtoul(version, NULL, 10);
    if (runtime >= COUNT_OF(formats))
        return format > formats[COUNT_OF(formats) - 1] ? ANSWER_MAYBE : ANSWER_NO;
    return !formats[runtime] ? ANSWER_MAYBE : format == formats[runtime] ? ANSWER_YES : ANSWER_NO;
}

static const CompiledMethod *entry_in(const AssemblyCode *code, const Trace *trace,
                                      const Method *method, size_t nth)
{
    size_t count = 0;
    const CompiledMethod *run =
        method->token ? assembly_code_of_token(code, method->token, &count) : NULL;
    Slice type = traced_method_type(trace, method);
    for (size_t i = 0; i < count; i++)
        if (run[i].address && run[i].names.assembly == code->name &&
            (!slice_ends(type, "]") ||
             slice_equal(type, names_slice(trace->names, run[i].names.type))) &&
            nth-- == 0)
            return &run[i];
    return NULL;
}

const CompiledMethod *module_images_entry(const ModuleImages *images, MethodId method, size_t nth)
{
    const Trace *trace = images->coverage->trace;
    const Method *facts = &trace->methods.items[method];
    const AssemblyCode *code =
        facts->module_number ? images->modules[facts->module_number - 1].code : NULL;
    return code && !facts->dynamic ? entry_in(code, trace, facts, nth) : NULL;
}

Answer *module_images_new_uses(const ModuleImages *images, uint32_t module)
{
    const Coverage *coverage = images->coverage;
    const Trace *trace = coverage->trace;
    const ModuleImage *image = &images->modules[module];
    const AssemblyCode *code = image->code;
    Answer *uses = xcalloc(code->methods.count, sizeof *uses);
    for (size_t i = 0; i < code->methods.count && !coverage_shows_all_r2r(coverage); i++)
        uses[i] = ANSWER_MAYBE;
    for (size_t i = 0; i < image->methods.count; i++) {
        const Method *method = &trace->methods.items[image->methods.items[i]];
        const CodeVersion *version = traced_method_r2r_code(trace, method);
        const CompiledMethod *entry = NULL;
        for (size_t nth = 0; version && (entry = entry_in(code, trace, method, nth)); nth++) {
            Answer *use = &uses[entry - code->methods.items];
            if (image->base ? version->start == image->base + entry->address
                            : !entry_in(code, trace, method, 1))
                *use = ANSWER_YES;
            else if (!image->base)
                *use = MAX(*use, ANSWER_MAYBE);
        }
    }
    return uses;
}

/* Without the id of a PDB, the methods that ran are all there is to know a build by. */
static bool has_same_il(const Trace *trace, const Module *module, const ModuleImage *image,
                        const AssemblyCode *code)
{
    if (module->build)
        return module->build == code->build;
    for (size_t i = 0; i < image->methods.count; i++) {
        const Method *method = &trace->methods.items[image->methods.items[i]];
        Slice name = names_slice(trace->names, method->raw_name);
        if (!method->token || slice_find(name, "::") == name.len)
            continue;
        MethodDefinition definition = code->define(code, method->token);
        Slice member = slice_from(name, slice_find(name, "::") + 2);
        if (!slice_equal(slice_until(member, definition.member.len), definition.member) ||
            !slice_starts(slice_from(member, definition.member.len), "(") ||
            (method->il_size && definition.il_size && method->il_size != definition.il_size))
            return false;
    }
    return true;
}

/* One build of IL gives many images. In the right one, the code that ran lies as it did in memory.
 */
static bool has_same_r2r(const Coverage *coverage, const Module *module, ModuleImage *image,
                         const AssemblyCode *code)
{
    const Trace *trace = coverage->trace;
    if (!module->r2r)
        return true;
    if (code->state != IMAGE_R2R ||
        module_images_runtime_loads(trace, module->process, code->format) == ANSWER_NO)
        return false;
    for (size_t i = 0; i < image->methods.count; i++) {
        const Method *method = &trace->methods.items[image->methods.items[i]];
        const CodeVersion *version = traced_method_r2r_code(trace, method);
        if (!method->token || traced_method_is_instantiation(trace, method) ||
            (!version && !method->r2r_rejected))
            continue;
        const CompiledMethod *entry = entry_in(code, trace, method, 0);
        if (!entry)
            return false;
        if (!version || coverage->platform.wasm || entry_in(code, trace, method, 1))
            continue;
        if (image->base && image->base != version->start - entry->address)
            return false;
        image->base = version->start - entry->address;
    }
    return true;
}

static Lookup find_in_framework(const Trace *trace, const Module *module, AssemblyStore *store,
                                const AssemblyCode **code)
{
    Slice path = names_slice(trace->names, module->path);
    if (!slice_starts(path, "/") || slice_find(path, "/../") < path.len)
        return LOOKUP_NO_ASSEMBLY;
    char *folder = xstrndup(path.data, path.len - slice_file_name(path).len);
    Error unused;
    AssemblySet *set = store->open(store, (const char *const[]){folder}, 1, &unused);
    free(folder);
    return set ? set->find_code(set, module->name, code) : LOOKUP_NO_ASSEMBLY;
}

static FileFit find_file(const Coverage *coverage, const Module *module, ModuleImage *image,
                         AssemblyStore *store, AssemblySet *set)
{
    const AssemblyCode *code = NULL;
    Lookup lookup = set->find_code(set, module->name, &code);
    image->is_from_framework = lookup == LOOKUP_NO_ASSEMBLY && image->is_of_framework;
    if (image->is_from_framework && image->without_r2r)
        lookup = find_in_framework(coverage->trace, module, store, &code);
    if (lookup != LOOKUP_FOUND)
        return lookup == LOOKUP_NO_ASSEMBLY  ? FILE_MISSING
               : lookup == LOOKUP_UNREADABLE ? FILE_DAMAGED
                                             : FILE_SEVERAL_BUILDS;
    image->path = code->path;
    if (!has_same_il(coverage->trace, module, image, code))
        return FILE_OTHER_BUILD;
    /* Another version of the format need not make sense to us. */
    if (code->state == IMAGE_DAMAGED &&
        (!code->format ||
         module_images_runtime_loads(coverage->trace, module->process, code->format) != ANSWER_NO))
        return FILE_DAMAGED;
    if (code->state == IMAGE_LACKS_COMPOSITE && module->r2r)
        return FILE_LACKS_COMPOSITE;
    if (!has_same_r2r(coverage, module, image, code))
        return FILE_OTHER_R2R;
    image->code = code;
    return FILE_MATCHES;
}

static void note_what_held(ModuleImages *images, const ModuleImage *image)
{
    const Trace *trace = images->coverage->trace;
    for (size_t i = 0; i < image->methods.count; i++) {
        MethodId id = image->methods.items[i];
        const CompiledMethod *entry = module_images_entry(images, id, 0);
        if (entry && traced_method_had_r2r(trace, &trace->methods.items[id]) &&
            !traced_method_is_instantiation(trace, &trace->methods.items[id])) {
            images->held.present |= entry->assumes.present | image->code->assumes.present;
            images->held.absent |= entry->assumes.absent | image->code->assumes.absent;
        }
    }
}

void module_images_find(ModuleImages *images, AssemblyStore *store, AssemblySet *set, bool all)
{
    const Trace *trace = images->coverage->trace;
    for (size_t i = 0; i < trace->modules.count; i++) {
        const Module *module = &trace->modules.items[i];
        ModuleImage *image = &images->modules[i];
        if (module->dynamic || (!all && !image->without_r2r))
            continue;
        image->fit = find_file(images->coverage, module, image, store, set);
        if (image->code && trace->processes.count == 1)
            note_what_held(images, image);
    }
}
