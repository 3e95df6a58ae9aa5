#include "model/source/version_code.h"

#include "model/source/place.h"

typedef struct {
    NativeModule base;
    const Trace *trace;
    VersionId version;
    NativeFunction function;
} VersionModule;

static const NativeFunction *function(NativeModule *base, uint32_t index)
{
    return &((VersionModule *)base)->function;
}

static void locate(NativeModule *base, uint32_t index, uint32_t rva, SourceFrames *out)
{
    const VersionModule *module = (VersionModule *)base;
    SourcePlace place = place_of_site(module->trace, (CodeSite){module->version, rva});
    bool is_between_lines = place.kind >= PLACE_PROLOG && place.kind <= PLACE_NO_STATEMENT;
    out->count = 0;
    ARRAY_PUSH(*out, (SourceFrame){module->function.name, place.file, place.line,
                                   is_between_lines ? place_kind_words(place.kind) : NULL});
}

static const char *code(NativeModule *base, uint32_t rva, uint32_t size, Text *out)
{
    const VersionModule *module = (VersionModule *)base;
    const Trace *trace = module->trace;
    NativeSite site;
    text_clear(out);
    text_add_slice(out, code_details_code(&trace->details, module->version).bytes);
    if (out->len)
        return NULL;
    if (native_site_at(trace, module->version, 0, &site))
        return native_module(&trace->native, site.image)->problem
                   ? native_module(&trace->native, site.image)->problem
                   : "the binary has no symbol for it; name its debug file with --symbols";
    if (trace->details.code.count)
        return "`collect` kept no bytes of this code, which had few samples or was freed";
    return "the trace does not hold its code; record it with `clrlens collect`";
}

static bool stack_size(NativeModule *base, uint32_t index, uint32_t *bytes)
{
    return false;
}

Chain version_code_chain(const Trace *trace, VersionId version)
{
    const CodeVersion *known = &trace->versions.items[version];
    const Method *method = trace_method_of(trace, version);
    VersionModule *module = xmalloc(1, sizeof *module);
    const char *architecture = trace_text(trace, trace->architecture);
    *module = (VersionModule){
        {.machine = !*architecture || !strcmp(architecture, "x64") ? MACHINE_X64 : MACHINE_OTHER,
         .function_count = 1,
         .function = function,
         .locate = locate,
         .code = code,
         .stack_size = stack_size},
        trace,
        version,
        {.size = known->size, .name = trace_text(trace, method->name)}};
    module->function.names = (NameList){&module->function.name, 1};
    Chain chain = chain_in_module(trace->native.store, &module->base, 0);
    chain.owns_module = true;
    SourcePlace place = place_of_site(trace, (CodeSite){version, 0});
    const SequencePoint *first = NULL;
    SequencePoints points = place_points_of(trace, method, NULL);
    for (size_t i = points.count; place.kind <= PLACE_NO_STATEMENT && i-- > 0;)
        first = points.items[i].line ? &points.items[i] : first;
    if (first) {
        chain.start = (SourceFrame){chain.symbol, *first->file, .line = first->line};
        chain.source = trace->native.store->source(trace->native.store, first->file);
    } else {
        chain.no_lines = place.problem ? place.problem : place_kind_words(place.kind);
    }
    return chain;
}

CallTarget version_code_target(const Trace *trace, VersionId version, uint32_t end)
{
    KeptCode kept = code_details_code(&trace->details, version);
    for (size_t i = 0; i < kept.call_count; i++) {
        VersionId callee = kept.calls[i].callee;
        if (kept.calls[i].end == end && callee != NO_ID &&
            trace_method_of(trace, callee)->kind !=
                METHOD_UNRESOLVED) /* as before its first call */
            return (CallTarget){trace_text(trace, trace_method_of(trace, callee)->name),
                                trace->versions.items[callee].kind == CODE_STUB ||
                                        !trace->versions.items[callee].size
                                    ? NO_ID
                                    : callee};
    }
    return (CallTarget){NULL, NO_ID};
}
