/* The native functions, or the inlined ones, with their samples and the shape of their code. */
#include "model/core/number.h"
#include "model/method/source_name.h"
#include "model/native/mechanisms.h"
#include "model/source/version_code.h"
#include "views/method/options.h"
#include "views/native/state.h"
#include "views/page/inputs.h"

typedef struct {
    const NativeCode *native;
    FunctionCosts costs;
    bool inlined;
    Chain chain; /* of the row last asked about, whose cells are read one after another */
    RowId chain_row;
} Functions;

void native_add_all_functions(const NativeCode *native, uint32_t image, FunctionCosts *out)
{
    NativeModule *module = native_module(native, image);
    for (uint32_t i = 0; i < module->function_count; i++) {
        const NativeFunction *function = module->function(module, i);
        ARRAY_PUSH(*out, (FunctionCost){function->managed ? function->managed : function->name,
                                        native->images.items[image].name, image, .function = i});
    }
}

NativeCost native_functions_of(const NativeState *state, bool all_managed)
{
    if (state->trace)
        return native_cost_of(state->trace, state->profile.work, all_managed);
    NativeCost cost = {0};
    native_add_all_functions(state->native, 0, &cost.functions);
    return cost;
}

Chain native_chain_of(const NativeState *state, const FunctionCost *function)
{
    return function->image == NO_ID && function->version_number
               ? version_code_chain(state->trace, function->version_number - 1)
               : chain_follow(state->native, function->image, function->function, function->name);
}

static bool method_matches(const Trace *trace, const Method *method, const char *pattern)
{
    Text source = {0};
    NameParts parts;
    bool matches = trace_method_matches(trace, method, pattern) ||
                   (source_name_spell(&source, names_slice(trace->names, method->name),
                                      method->parts, &parts) &&
                    method_name_matches(pattern, text_slice(&source), parts));
    text_free(&source);
    return matches;
}

bool native_function_matches(const NativeState *state, const FunctionCost *function,
                             const char *pattern)
{
    const NativeCode *native = state->native;
    const Method *method = function->version_number
                               ? trace_method_of(state->trace, function->version_number - 1)
                               : NULL;
    if (method && method->kind == METHOD_MANAGED && method_matches(state->trace, method, pattern))
        return true;
    if (method && method->kind == METHOD_MANAGED && !method->is_native_aot)
        return false;
    if (chain_symbol_matches(native->store, pattern, slice_of(function->name)))
        return true;
    NativeModule *module = function->image == NO_ID ? NULL : native_module(native, function->image);
    NameList names = module ? module->function(module, function->function)->names : (NameList){0};
    for (uint32_t i = 0; i < names.count; i++)
        if (chain_symbol_matches(native->store, pattern, slice_of(names.items[i])))
            return true;
    return false;
}

static const Functions *functions_of(const Page *page)
{
    return native_rows(page);
}

static const FunctionCost *cost_of(const Page *page, RowId row)
{
    return &functions_of(page)->costs.items[row];
}

static const Chain *chain_of(const Page *page, RowId row)
{
    Functions *functions = native_rows(page);
    const FunctionCost *cost = cost_of(page, row);
    if (functions->chain_row != row) {
        chain_free(&functions->chain);
        functions->chain = native_chain_of(page->state, cost);
        functions->chain_row = work_state() == WORK_DISCARDED ? ROOT_ROW : row;
    }
    return &functions->chain;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const Functions *functions = functions_of(page);
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    for (RowId row = 0; row < functions->costs.count; row++)
        if (native_module_is_wanted(page, cost_of(page, row)->module) &&
            (!filter || native_function_matches(page->state, cost_of(page, row), filter)))
            ARRAY_PUSH(*out, row);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return cost_of(page, row)->name;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return native_symbol_cell(functions_of(page)->native->store, cost_of(page, row)->name, scratch);
}

static Cell get_managed(const Page *page, RowId row, Text *scratch)
{
    if (functions_of(page)->inlined)
        return native_managed_cell(functions_of(page)->native->store, cost_of(page, row)->name,
                                   scratch);
    return cell_text(text_str(&chain_of(page, row)->managed_text));
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    if (functions_of(page)->inlined)
        return native_evidence_cell(functions_of(page)->native->store, cost_of(page, row)->name,
                                    scratch);
    return cell_text(managed_evidence_key(chain_of(page, row)->managed.evidence));
}

static Cell get_mechanism(const Page *page, RowId row, Text *scratch)
{
    Mechanism mechanism = mechanism_of_function(slice_of(cost_of(page, row)->name));
    return mechanism_is_overhead(mechanism) ? cell_text(mechanism_key(mechanism)) : BLANK_CELL;
}

static const NativeFunction *function_of(const Page *page, RowId row)
{
    const FunctionCost *cost = cost_of(page, row);
    NativeModule *module =
        cost->image == NO_ID ? NULL : native_module(functions_of(page)->native, cost->image);
    return module                 ? module->function(module, cost->function)
           : cost->version_number ? chain_of(page, row)->function
                                  : NULL;
}

static Cell get_size(const Page *page, RowId row, Text *scratch)
{
    return function_of(page, row) ? cell_count(function_of(page, row)->size) : UNKNOWN_CELL;
}

static Cell get_ambiguous(const Page *page, RowId row, Text *scratch)
{
    return cell_flag(function_of(page, row) && function_of(page, row)->names.count > 1);
}

static Cell code_count(const Page *page, RowId row, double count, Text *scratch)
{
    const Chain *chain = chain_of(page, row);
    Cell cell = chain->code.problem ? UNKNOWN_CELL : cell_of(CELL_COUNT, count);
    if (chain->code.counts.undecoded) {
        text_printf(scratch, "%s?", show_count(count).text);
        cell.shown = text_str(scratch);
        cell.tone = TONE_DOUBT;
    }
    return cell;
}

static Cell get_complete(const Page *page, RowId row, Text *scratch)
{
    const Disassembly *code = &chain_of(page, row)->code;
    return code->problem ? UNKNOWN_CELL : cell_flag(!code->counts.undecoded);
}

static Cell get_stack(const Page *page, RowId row, Text *scratch)
{
    const Chain *chain = chain_of(page, row);
    return chain->has_stack_size ? cell_count(chain->stack_size) : UNKNOWN_CELL;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    Text scratch = {0};
    Cell name = get_name(page, row, &scratch);
    lines_add(out, TONE_STRONG, "%s", name.brief ? name.brief : name.text);
    text_free(&scratch);
    if (functions_of(page)->inlined)
        lines_add(out, TONE_QUIET, "It was inlined into this function, and maybe into others:");
    chain_describe(chain_of(page, row), out);
}

bool native_disassemble_row(const Page *page, RowId row, Jump *jump)
{
    const FunctionCost *cost = cost_of(page, row);
    if (cost->image != NO_ID || !cost->version_number)
        return native_open_function(page, cost->image, cost->function, jump);
    native_open_frame(((const NativeState *)page->state)->trace, cost->version_number - 1, jump);
    return true;
}

static Cell get_tier(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = ((const NativeState *)page->state)->trace;
    uint32_t number = cost_of(page, row)->version_number;
    CodeKind kind = number ? trace->versions.items[number - 1].kind : CODE_NATIVE;
    return (Cell){CELL_TEXT, .text = code_kind_key(kind), .shown = code_kind_brief(kind)};
}

/* Only a function that a trace has as a frame has a method page. */
static bool open_row(const Page *page, RowId row, Jump *jump)
{
    const NativeState *state = page->state;
    return state->trace && !functions_of(page)->inlined
               ? method_jump(jump, cost_of(page, row)->name)
               : native_disassemble_row(page, row, jump);
}

FIELDS_OF(cost_of)
FIELDS_OF(function_of)
FIELDS_OF(chain_of)

static const Column sample_columns[] = {
    {"self", "Self", FIELD_AS(native_weight_cell, cost_of, self), .width = 6,
     .help = "the share of all samples in its own code"},
    {"total", "Total", FIELD_AS(native_weight_cell, cost_of, total), .width = 6, .drop_rank = 1,
     .help = "the share of all samples in it and in what it calls"},
    {"self_share", FIELD_AS(native_share_cell, cost_of, self)},
    {"total_share", FIELD_AS(native_share_cell, cost_of, total)},
};

static const Column name_columns[] = {
    {"name", "Function", get_name, .left = true, .is_name = true,
     .help = "the native symbol, or on a narrow screen its managed method; ? marks a name that is "
             "guessed from the symbol"},
    {"module", "Module", NAME_FIELD(cost_of, module), .width = 16, .drop_rank = 8,
     .help = "the DLL or executable that holds it"},
    {"mechanism", "Mechanism", get_mechanism, .width = 15, .drop_rank = 7, .left = true,
     .help = "the kind of IL2CPP runtime overhead that it is; blank for other code"},
    {"managed", .get = get_managed, .left = true},
    {"managed_evidence", .get = get_evidence, .left = true},
};

static const Column code_columns[] = {
    {"size", "Bytes", get_size, .width = 6, .drop_rank = 2, .help = "the size of its machine code"},
    {"instructions", "Instr", FIELD_AS(code_count, chain_of, code.counts.instructions), .width = 6,
     .drop_rank = 3,
     .help = "how many instructions it has; ? means that some bytes could not be decoded"},
    {"calls", "Calls", FIELD_AS(code_count, chain_of, code.counts.calls), .width = 5,
     .drop_rank = 4, .help = "how many call instructions it has, not how often it ran"},
    {"branches", "Jumps", FIELD_AS(code_count, chain_of, code.counts.branches), .width = 5,
     .drop_rank = 5, .help = "how many jump instructions it has, conditional or not"},
    {"stack_size", "Stack", get_stack, .width = 5, .drop_rank = 6,
     .help = "the bytes of its stack frame, without the return address"},
    {"counts_complete", .get = get_complete},
    {"rva", FIELD_AS(native_rva_cell, function_of, rva)},
    {"size_inferred", FIELD(CELL_FLAG, function_of, size_inferred)},
    {"folded", .get = get_ambiguous},
    {"file", TEXT_FIELD(chain_of, start.file.path)},
    {"line", FIELD(CELL_COUNT, chain_of, start.line), .zero_is_unknown = true},
};

static const Column host_column = {"inlined_in", TEXT_FIELD(function_of, name)};

static void add_columns(Page *page, const Column *columns, size_t count, bool for_people)
{
    for (size_t i = 0; i < count; i++) {
        page_add_columns(page, &columns[i], 1);
        if (!for_people)
            ARRAY_LAST(page->columns).audience = FOR_SCRIPTS;
    }
}

static void say_hottest(Page *page, double whole)
{
    RowIds rows = {0};
    children(page, ROOT_ROW, &rows);
    RowId hottest = rows.count ? rows.items[0] : ROOT_ROW;
    for (size_t i = 1; i < rows.count; i++)
        if (cost_of(page, rows.items[i])->self > cost_of(page, hottest)->self)
            hottest = rows.items[i];
    ARRAY_FREE(rows);
    if (hottest == ROOT_ROW || !(cost_of(page, hottest)->self > 0))
        return;
    Text scratch = {0};
    Cell name = get_name(page, hottest, &scratch);
    lines_add_fact(&page->headline, "Hottest", "%s self in %s",
                   show_share(cost_of(page, hottest)->self / whole).text,
                   name.brief ? name.brief : name.text);
    text_free(&scratch);
}

static void summarise(Page *page, const NativeState *state, const Functions *functions)
{
    double self = 0;
    for (size_t i = 0; i < functions->costs.count; i++)
        self += functions->costs.items[i].self;
    page_add_fact(page, "functions", cell_count(functions->costs.count));
    page_add_fact(page, "total",
                  state->trace ? cell_of(CELL_COUNT, state->profile.total_work) : UNKNOWN_CELL);
    if (state->trace && state->profile.total_work > 0)
        say_hottest(page, state->profile.total_work);
    lines_add_fact(&page->headline, functions->inlined ? "Inlined" : "Native", "%s",
                   show_counted((double)functions->costs.count, "function").text);
    if (!state->trace || !(state->profile.total_work > 0))
        return;
    const char *base =
        unit_describe(state->trace->ranked->unit, state->profile.total_work, &page->arena);
    if (functions->inlined)
        lines_extend(&page->headline, TONE_PLAIN,
                     "; shares are of %s, and Total includes nested ones", base);
    else
        lines_extend(&page->headline, TONE_PLAIN, " take %s of %s",
                     show_share(self / state->profile.total_work).text, base);
}

static void free_rows(void *rows)
{
    Functions *functions = rows;
    ARRAY_FREE(functions->costs);
    chain_free(&functions->chain);
}

void native_list_functions(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_row};
    const NativeState *state = page->state;
    Functions *functions = native_keep_rows(page, sizeof *functions, free_rows);
    *functions =
        (Functions){state->native, .inlined = query_has(&page->query, &OPTION_NATIVE_INLINED),
                    .chain_row = ROOT_ROW};
    if (functions->inlined) {
        functions->costs = native_inlined_costs(state->trace, state->profile.work);
    } else {
        NativeCost cost = native_functions_of(state, false);
        functions->costs = cost.functions;
        cost.functions.items = NULL;
        native_cost_free(&cost);
    }
    add_columns(page, sample_columns, COUNT_OF(sample_columns), state->trace);
    if (functions->inlined)
        page_add_columns(page, &host_column, 1);
    else
        add_columns(page, code_columns, COUNT_OF(code_columns),
                    state->native->images.count || state->trace->details.code.count);
    page_add_columns(page, name_columns, COUNT_OF(name_columns));
    if (state->trace && state->trace->details.code.count && !functions->inlined)
        page_add_columns(page,
                         &(Column){"tier", "Tier", get_tier, .width = 6, .left = true,
                                   .help = "how this version of the method was compiled"},
                         1);
    page->rows = &rows;
    page->names_methods = true;
    page->sort_key = state->trace ? "self" : "size";
    page->empty =
        functions->costs.count ? "No function matches."
        : functions->inlined   ? "No sample is in inlined code. Only a full PDB records inlining."
        : !state->native->images.count && native_has_images(page->workspace)
            ? "This input has no native code, but another has. Choose that one in the "
              "overview, or with --subject."
        : state->trace && !state->native->images.count &&
                state->trace->ranked->kind == MEASURE_THREAD_TIME
            ? "The runtime's sampler records no native code. Record with `clrlens collect`."
            : "No native function has a name here; `clrlens symbols` says why.";
    summarise(page, state, functions);
    Text name = {0};
    bool has_generated = false;
    for (size_t i = 0; state->trace && i < functions->costs.count && !has_generated; i++)
        has_generated =
            managed_name_of(state->native->store, slice_of(functions->costs.items[i].name), &name)
                .evidence;
    text_free(&name);
    if (has_generated)
        native_add_mechanism_finding(page);
}
