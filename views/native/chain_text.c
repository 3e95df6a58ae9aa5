/* The chain from a managed method to its instructions, for people and for scripts. */
#include "model/core/number.h"
#include "views/native/state.h"

enum { TWINS_LISTED = 200 };

static void describe_managed(ManagedName managed, const char *name, Lines *out)
{
    static const char *const evidence[] = {[MANAGED_GUESS] = "a guess from the symbol",
                                           [MANAGED_COMMENT] = "from the C++",
                                           [MANAGED_METHOD_MAP] = "from MethodMap.tsv"};
    lines_add_fact(out, "Managed", "%s", name);
    lines_extend(out, managed.evidence == MANAGED_GUESS ? TONE_DOUBT : TONE_QUIET, "  (%s%s%s)",
                 managed.body ? body_kind_brief(managed.body) : "", managed.body ? "; " : "",
                 evidence[managed.evidence]);
    if (managed.body == BODY_SHARED || managed.body == BODY_FULLY_SHARED)
        lines_add_fact(out, "Shared",
                       "this one function serves many instantiations of the generic");
}

static const char *file_name(const char *path)
{
    return slice_file_name(slice_of(path)).data;
}

static void describe_source(const Chain *chain, Lines *out)
{
    if (chain->no_lines &&
        (!chain->code.problem || strcmp(chain->no_lines, chain->code.problem) != 0))
        lines_add_fact(out, "No lines", "%s", chain->no_lines);
    if (!chain->start.file.path || (chain->owns_module && chain->source->verified))
        return;
    lines_add_fact(out, chain->module && chain->module->kind == SYMBOLS_PDB ? "C++" : "Source",
                   "%s:%u", file_name(chain->start.file.path), chain->start.line);
    if (chain->managed_line.path)
        lines_extend(out, TONE_PLAIN, ", from %s:%u", file_name(chain->managed_line.path),
                     chain->managed_line.line);
    if (!chain->source->verified)
        lines_extend(out, TONE_QUIET, "  (%s)",
                     chain->source->problem ? chain->source->problem
                                            : "the symbols have no checksum to check the file by");
}

static void describe_code(const Chain *chain, Lines *out)
{
    const CodeCounts *counts = &chain->code.counts;
    if (chain->function)
        lines_add_fact(out, "Code", "%s%s", chain->function->size_inferred ? "up to " : "",
                       show_counted(chain->function->size, "byte").text);
    if (chain->function && !chain->owns_module)
        lines_extend(out, TONE_PLAIN, " at 0x%x", chain->function->rva);
    if (chain->has_stack_size)
        lines_extend(out, TONE_PLAIN, ", stack %s B", show_count(chain->stack_size).text);
    if (chain->code.problem) {
        lines_add_fact(out, chain->function ? "" : "Code", "%s", "");
        lines_extend(out, TONE_DOUBT, "no disassembly: %s", chain->code.problem);
        return;
    }
    lines_extend(out, TONE_PLAIN, "; %s, %s, %u branch%s",
                 show_counted(counts->instructions, "instruction").text,
                 show_counted(counts->calls, "call").text, counts->branches,
                 counts->branches == 1 ? "" : "es");
    if (counts->undecoded) {
        lines_add_fact(out, "", "%s", "");
        lines_extend(out, TONE_DOUBT, "the counts are incomplete: %s could not be decoded",
                     show_counted(counts->undecoded, "byte").text);
    }
}

static bool is_titled(const Lines *lines, const char *title)
{
    return lines->spans.count && slice_is(slice_of(lines->spans.items[0].text), title);
}

void chain_describe(const Chain *chain, Lines *out)
{
    bool by_map = chain->module && chain->module->kind == SYMBOLS_MAP;
    NameList names = chain->function ? chain->function->names : (NameList){0};
    if (chain->managed.evidence)
        describe_managed(chain->managed, text_str(&chain->managed_text), out);
    describe_source(chain, out);
    if (names.count > 1) {
        lines_add_fact(out, "Symbol", "%s", "");
        lines_extend(out, TONE_DOUBT,
                     "ambiguous: the linker folded %u identical functions into one", names.count);
    } else if (!is_titled(out, chain->symbol) || by_map) {
        lines_add_fact(out, chain->owns_module ? "Method" : "Symbol", "%s", chain->symbol);
    }
    for (uint32_t i = 0; names.count > 1 && i < MIN(names.count, (uint32_t)TWINS_LISTED); i++)
        lines_add_fact(out, "", "%s", names.items[i]);
    if (names.count > TWINS_LISTED)
        lines_add_fact(out, "", "and %u more, which y copies and JSON gives",
                       names.count - TWINS_LISTED);
    if (by_map)
        lines_extend(out, TONE_DOUBT, "  (from a linker map)");
    describe_code(chain, out);
}

void native_describe_frame(const Trace *trace, VersionId version, Lines *out)
{
    const Method *method = trace_method_of(trace, version);
    const NativeSite *site = native_site_of(trace, version);
    if (method->kind != METHOD_NATIVE)
        return;
    Chain chain = chain_follow(&trace->native, site ? site->image : NO_ID,
                               site ? site->function : NO_ID, trace_text(trace, method->name));
    if (site)
        chain_describe(&chain, out);
    else if (chain.managed.evidence)
        describe_managed(chain.managed, text_str(&chain.managed_text), out);
    chain_free(&chain);
}

static Cell count_if(bool known, uint32_t count)
{
    return known ? cell_count(count) : UNKNOWN_CELL;
}

void chain_add_facts(Page *page, const Chain *chain)
{
    const NativeFunction *function = chain->function;
    const CodeCounts *counts = &chain->code.counts;
    bool decoded = !chain->code.problem;
    Slice assembly = chain->managed.assembly;
    const struct {
        const char *key;
        Cell value;
    } facts[] = {
        {"name", cell_text(chain->symbol)},
        {"managed", cell_text(text_str(&chain->managed_text))},
        {"managed_evidence", cell_text(managed_evidence_key(chain->managed.evidence))},
        {"assembly", cell_text(arena_copy(&page->arena, assembly.data, assembly.len))},
        {"managed_file", cell_text(chain->managed_line.path)},
        {"managed_line", count_if(chain->managed_line.path, chain->managed_line.line)},
        {"file", cell_text(chain->start.file.path)},
        {"line", count_if(chain->start.line, chain->start.line)},
        {"symbols", cell_text(chain->module ? native_symbol_kind_key(chain->module->kind) : NULL)},
        {"folded", cell_flag(function && function->names.count > 1)},
        {"rva", count_if(function, function ? function->rva : 0)},
        {"size", count_if(function, function ? function->size : 0)},
        {"size_inferred", function ? cell_flag(function->size_inferred) : UNKNOWN_CELL},
        {"stack_size", count_if(chain->has_stack_size, chain->stack_size)},
        {"instructions", count_if(decoded, counts->instructions)},
        {"calls", count_if(decoded, counts->calls)},
        {"branches", count_if(decoded, counts->branches)},
        {"undecoded_bytes", count_if(decoded, counts->undecoded)},
        {"counts_complete", decoded ? cell_flag(!counts->undecoded) : UNKNOWN_CELL},
        {"chain_gap", cell_text(chain_gap(chain))},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        page_add_fact(page, facts[i].key, facts[i].value);
}
