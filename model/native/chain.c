#include "model/native/chain.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/method/name.h"

/* How far a mapping reaches down the C++, as other readers of these files have it. */
enum { MAPPED_LINES = 50, LINES_ABOVE_BODY = 3 };

/* The map lists an inlined copy, a thunk or a stub under the body that it belongs to. */
static bool find_mapped(NativeStore *store, const GeneratedName *name, MappedMethod *mapped)
{
    static const char *const suffixes[] = {"", "_gshared", "_fshared"};
    Text key = {0};
    bool found = false;
    for (size_t i = 0; store && !found && i < COUNT_OF(suffixes); i++) {
        text_clear(&key);
        text_add_slice(&key, name->hashed);
        text_add(&key, suffixes[i]);
        found = store->mapped_method(store, text_slice(&key), mapped);
    }
    text_free(&key);
    return found;
}

ManagedName managed_name_of(NativeStore *store, Slice symbol, Text *out)
{
    GeneratedName name;
    MappedMethod mapped;
    if (!il2cpp_parse(symbol, &name))
        return (ManagedName){.assembly = slice_of("")};
    ManagedName managed = {MANAGED_METHOD_MAP, name.kind, .assembly = slice_of("")};
    if (find_mapped(store, &name, &mapped) &&
        il2cpp_spell_signature(out, mapped.signature, &managed.parts)) {
        managed.assembly = mapped.assembly;
        return managed;
    }
    managed.evidence = MANAGED_GUESS;
    managed.parts = il2cpp_guess(out, &name);
    return managed;
}

const char *managed_evidence_key(ManagedEvidence evidence)
{
    static const char *const keys[] = {[MANAGED_NONE] = NULL,
                                       [MANAGED_GUESS] = "guess",
                                       [MANAGED_COMMENT] = "source",
                                       [MANAGED_METHOD_MAP] = "method_map"};
    return keys[evidence];
}

bool chain_symbol_matches(NativeStore *store, const char *pattern, Slice symbol)
{
    return pattern_matches(pattern, symbol) || chain_generated_name_matches(store, pattern, symbol);
}

bool chain_generated_name_matches(NativeStore *store, const char *pattern, Slice symbol)
{
    Text name = {0};
    ManagedName managed = managed_name_of(store, symbol, &name);
    bool matches =
        managed.evidence && method_name_matches(pattern, text_slice(&name), managed.parts);
    text_clear(&name);
    if (managed.evidence)
        il2cpp_without_hashes(&name, symbol);
    matches = matches || (managed.evidence && pattern_matches(pattern, text_slice(&name)));
    text_free(&name);
    return matches;
}

static Slice line_of(const SourceText *source, uint32_t line)
{
    return line && line <= source->lines.count ? slice_trim(source->lines.items[line - 1])
                                               : slice_of("");
}

/* //<source_info:Assets/Player.cs:17> */
static ManagedLine read_source_info(Slice line, Arena *arena)
{
    static const char prefix[] = "//<source_info:";
    size_t colon = slice_find_last(line, ':');
    uint64_t number = 0;
    if (!slice_starts(line, prefix) || !slice_ends(line, ">") || colon < sizeof prefix ||
        !parse_whole(arena_copy(arena, line.data + colon + 1, line.len - colon - 2), &number))
        return (ManagedLine){0};
    Slice path = slice_from(slice_until(line, colon), sizeof prefix - 1);
    return (ManagedLine){arena_copy(arena, path.data, path.len), (uint32_t)number};
}

ManagedLine chain_managed_line(NativeStore *store, const SourceFrame *frame, uint32_t first_line,
                               Arena *arena)
{
    if (!frame->file.path)
        return (ManagedLine){0};
    const SourceText *source = store->source(store, &frame->file);
    uint32_t from = MAX(first_line, frame->line - MIN(frame->line, (uint32_t)MAPPED_LINES));
    for (uint32_t line = frame->line; line && line >= from; line--) {
        Slice text = line_of(source, line);
        ManagedLine stated = read_source_info(text, arena);
        if (stated.path)
            return stated;
        if (text.len == 1 && source->lines.items[line - 1].data[0] == '{')
            from = line; /* the start of the function */
    }
    return store->mapped_line(store, &frame->file, from, frame->line);
}

/* Unity 2021 writes the managed signature on the line above the function's own. */
static void read_signature_comment(Chain *chain)
{
    for (uint32_t above = 0; above < MIN((uint32_t)LINES_ABOVE_BODY, chain->start.line); above++) {
        Slice definition = line_of(chain->source, chain->start.line - above);
        Slice comment = line_of(chain->source, chain->start.line - above - 1);
        Text spelled = {0};
        if (slice_find(definition, chain->symbol) < definition.len &&
            slice_starts(comment, "// ") &&
            il2cpp_spell_signature(&spelled, slice_from(comment, 3), &chain->managed.parts)) {
            text_free(&chain->managed_text);
            chain->managed_text = spelled;
            chain->managed.evidence = MANAGED_COMMENT;
            return;
        }
    }
}

static void find_first_managed_line(NativeStore *store, Chain *chain, uint32_t function)
{
    SourceFrames frames = {0};
    uint32_t tried = 0;
    for (size_t i = 0; i < chain->code.instructions.count && !chain->managed_line.path; i++) {
        chain->module->locate(chain->module, function, chain->code.instructions.items[i].rva,
                              &frames);
        if (frames.items[0].line != tried)
            chain->managed_line =
                chain_managed_line(store, &frames.items[0], chain->start.line, &chain->code.arena);
        tried = frames.items[0].line;
    }
    ARRAY_FREE(frames);
}

Chain chain_in_module(NativeStore *store, NativeModule *module, uint32_t function)
{
    Chain chain = {.module = module};
    chain.function = module->function(module, function);
    chain.symbol = chain.function->name;
    chain.managed = managed_name_of(store, slice_of(chain.symbol), &chain.managed_text);
    if (chain.function->managed) {
        text_add(&chain.managed_text, chain.function->managed);
        chain.managed.evidence = MANAGED_GUESS;
    }
    chain.has_stack_size = module->stack_size(module, function, &chain.stack_size);
    chain.code = disassembly_of(module, function);

    SourceFrames frames = {0};
    module->locate(module, function, chain.function->rva, &frames);
    chain.start = frames.items[0];
    ARRAY_FREE(frames);
    if (!chain.start.file.path && module->kind == SYMBOLS_ELF)
        chain.no_lines =
            module->problem ? module->problem : "its lines are in no debug file that was found";
    if (!chain.start.file.path)
        return chain;
    chain.source = store->source(store, &chain.start.file);
    if (chain.managed.evidence == MANAGED_GUESS)
        read_signature_comment(&chain);
    if (chain.managed.evidence)
        find_first_managed_line(store, &chain, function);
    return chain;
}

Chain chain_follow(const NativeCode *native, uint32_t image, uint32_t function, const char *symbol)
{
    if (image != NO_ID)
        return chain_in_module(native->store, native_module(native, image), function);
    Chain chain = {.symbol = symbol};
    chain.managed = managed_name_of(native->store, slice_of(symbol), &chain.managed_text);
    chain.code.problem = "the input gives names and no addresses; open the ETL file itself, or "
                         "record with `clrlens collect`";
    return chain;
}

void chain_free(Chain *chain)
{
    text_free(&chain->managed_text);
    disassembly_free(&chain->code);
    if (chain->owns_module)
        free(chain->module);
}

const char *chain_gap(const Chain *chain)
{
    if (chain->function && chain->function->names.count > 1)
        return "the linker folded several functions into it; link with /OPT:NOICF";
    if (chain->no_lines)
        return chain->no_lines;
    if (chain->function && !chain->start.file.path)
        return "the symbols give it no C++ line; only the build's full PDB has lines";
    return chain->code.problem;
}

void native_use_all_files(const Trace *trace)
{
    const NativeCode *native = &trace->native;
    SourceFrames frames = {0};
    Map followed = {0};
    for (size_t i = 0; i < native->sites.count; i++) {
        const NativeSite *site = &native->sites.items[i];
        if (site->function == NO_ID ||
            map_get(&followed, map_pair(site->image, site->function)) == 0)
            continue;
        map_put(&followed, map_pair(site->image, site->function), 0);
        Chain chain = chain_follow(native, site->image, site->function, "");
        for (size_t at = 0; at < chain.code.instructions.count; at++) {
            chain.module->locate(chain.module, site->function,
                                 chain.code.instructions.items[at].rva, &frames);
            for (size_t depth = 0; depth < frames.count; depth++)
                if (frames.items[depth].file.path)
                    native->store->source(native->store, &frames.items[depth].file);
        }
        chain_free(&chain);
    }
    map_free(&followed);
    ARRAY_FREE(frames);
}
