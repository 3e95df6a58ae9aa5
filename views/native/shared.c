#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "views/cost/options.h"
#include "views/native/state.h"
#include "views/page/page_inputs.h"

enum { LONGEST_SHOWN = 1000 };

static bool has_images(const Input *input)
{
    return input->trace && (input->trace->native.images.count || input->trace->details.code.count);
}

static const Input *first_with_images(const Workspace *workspace)
{
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (has_images(workspace->inputs.items[i]))
            return workspace->inputs.items[i];
    return NULL;
}

bool native_has_images(const Workspace *workspace)
{
    return first_with_images(workspace) != NULL;
}

static bool has_code(const Input *input)
{
    return input->trace || input->symbols;
}

static void free_state(void *pointer)
{
    cost_profile_free(&((NativeState *)pointer)->profile);
}

/* Beside a trace, a PDB or a binary is there to serve it. */
static InputTest suitable_inputs(const Page *page)
{
    return !query_has(&page->query, &OPTION_SUBJECT) && inputs_any(page->workspace, input_has_trace)
               ? input_has_trace
               : has_code;
}

/* Every sample is accounted for, but the runtime's sampler must not make an instruction hot. */
static bool tally(Page *page, NativeState *state, const Input *input, bool as_base, Error *error)
{
    const Trace *trace = state->trace = input->trace;
    state->native = trace ? &trace->native : input->symbols;
    if (!trace)
        return true;
    bool lists_code = query_has(&page->query, &OPTION_NATIVE_FUNCTION);
    ProfileRules rules = {.raw = !lists_code || trace->ranked->kind != MEASURE_THREAD_TIME,
                          .by_address = lists_code};
    Scope scope = {0};
    bool ok = page_resolve_scope(page, input, as_base, &scope, error);
    if (ok)
        state->profile = cost_profile(trace, trace->ranked, &scope, rules);
    scope_free(&scope);
    return ok;
}

bool native_begin(Page *page, Error *error)
{
    Sides sides;
    if (!page_choose_sides(page, suitable_inputs(page),
                           "No native code is loaded. Open a trace, a PDB, a Windows binary or a "
                           "linker map.",
                           &sides, error))
        return false;
    if (!sides.subject)
        return true;
    NativeState *state = page_new_state(page, sizeof *state, free_state);
    state->baseline = sides.baseline;
    return tally(page, state, sides.subject, false, error);
}

NativeState *native_begin_base(Page *page, Error *error)
{
    const Input *input = ((const NativeState *)page->state)->baseline;
    NativeState *state = page_alloc(page, sizeof *state, free_state);
    if (!input)
        error_set(error,
                  "--against base needs a baseline; give the other build's trace with --base");
    return input && tally(page, state, input, true, error) ? state : NULL;
}

void *native_keep_rows(Page *page, size_t size, void (*free_rows)(void *rows))
{
    return ((NativeState *)page->state)->rows = page_alloc(page, size, free_rows);
}

bool native_check_modes(const Query *query, const Option *const *modes, Error *error)
{
    for (const Option *first = NULL; *modes; modes++) {
        if (first && query_has(query, *modes))
            return error_set(error, "--%s and --%s cannot be combined; give one of them",
                             first->name, (*modes)->name);
        first = query_has(query, *modes) ? *modes : first;
    }
    return true;
}

bool native_module_is_wanted(const Page *page, NameId module)
{
    const char *wanted = query_text(&page->query, &OPTION_NATIVE_MODULE);
    Slice name = names_slice(page->workspace->names, module);
    if (!wanted || strncasecmp(wanted, name.data, name.len) != 0)
        return !wanted;
    const char *rest = wanted + name.len;
    return !*rest || !strcasecmp(rest, ".dll") || !strcasecmp(rest, ".exe");
}

bool native_choose_image(Page *page, uint32_t *image, Error *error)
{
    const NativeState *state = page->state;
    const NativeCode *native = state->native;
    const char *wanted = query_text(&page->query, &OPTION_NATIVE_MODULE);
    *image = NO_ID;
    if (state->trace) {
        SampleAccount account = native_account_for_samples(state->trace, state->profile.work);
        double most = -1;
        for (size_t i = 0; i < account.rows.count; i++) {
            const AccountRow *row = &account.rows.items[i];
            if (row->image != NO_ID && native_module(native, row->image)->kind &&
                row->self > most && native_module_is_wanted(page, row->module)) {
                most = row->self;
                *image = row->image;
            }
        }
        ARRAY_FREE(account.rows);
    }
    for (uint32_t i = 0; *image == NO_ID && (wanted || !state->trace) && i < native->images.count;
         i++)
        if (native_module_is_wanted(page, native->images.items[i].name))
            *image = i;
    if (*image == NO_ID && wanted)
        return error_set(error, "no module is called '%.200s'; `clrlens symbols` lists them",
                         wanted);
    if (*image == NO_ID)
        return error_set(error, "no sampled module has symbols; `clrlens symbols` says why");
    const NativeModule *module = native_module(native, *image);
    return module->kind ||
           error_set(error, "%.200s has no symbols: %.700s", wanted, module->problem);
}

Cell native_weight_cell(const Page *page, RowId row, double weight, Text *scratch)
{
    const NativeState *state = page->state;
    return state->trace ? cell_weight(weight, state->profile.total_work, scratch) : UNKNOWN_CELL;
}

const char *native_amount_title(const Page *page)
{
    Unit unit = ((const NativeState *)page->state)->trace->ranked->unit;
    return unit == UNIT_SAMPLE ? "Samples" : unit == UNIT_MS ? "ms" : "Amount";
}

Cell native_share_cell(const Page *page, RowId row, double weight, Text *scratch)
{
    return cell_share(weight, ((const NativeState *)page->state)->profile.total_work);
}

Cell native_address_cell(uint32_t rva, Text *scratch)
{
    if (rva == NO_ID)
        return BLANK_CELL;
    text_printf(scratch, "0x%x", rva);
    return (Cell){.type = CELL_NUMBER, .number = rva, .shown = text_str(scratch)};
}

Cell native_rva_cell(const Page *page, RowId row, double rva, Text *scratch)
{
    return native_address_cell((uint32_t)rva, scratch);
}

Cell native_names_cell(NameList names, Text *scratch)
{
    for (uint32_t i = 0; i < names.count; i++)
        text_printf(scratch, "%s%s", i ? " | " : "", names.items[i]);
    return cell_text(text_str(scratch));
}

/* Hexadecimal, also as a debugger writes it: 00007ff8`12341000. */
bool native_parse_address(Slice text, uint64_t *address)
{
    static const char digits[] = "0123456789abcdef";
    text = slice_from(text, slice_starts(text, "0x") || slice_starts(text, "0X") ? 2 : 0);
    *address = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char *digit = text.data[i] > ' ' ? strchr(digits, text.data[i] | 0x20) : NULL;
        if (text.data[i] == '`' && i)
            continue;
        if (!digit || *address >> 60)
            return false;
        *address = *address << 4 | (uint64_t)(digit - digits);
    }
    return text.len > 0;
}

/* By address, since static functions may share a name. */
static void open_function(const NativeCode *native, uint32_t image, uint32_t function, Jump *jump)
{
    NativeModule *module = native_module(native, image);
    Text address = {0};
    native_jump_to_function(
        jump, names_text(native->names, native->images.items[image].name),
        native_address_cell(module->function(module, function)->rva, &address).shown);
    text_free(&address);
}

bool native_open_function(const Page *page, uint32_t image, uint32_t function, Jump *jump)
{
    if (image != NO_ID && function != NO_ID)
        open_function(((const NativeState *)page->state)->native, image, function, jump);
    return image != NO_ID && function != NO_ID;
}

void native_open_frame(const Trace *trace, VersionId version, Jump *jump)
{
    const NativeSite *site = native_site_of(trace, version);
    const Method *method = trace_method_of(trace, version);
    if (site)
        open_function(&trace->native, site->image, site->function, jump);
    else
        native_jump_to_function(jump, trace_text(trace, method->module),
                                trace_text(trace, method->name));
    const char *tier = code_kind_key(trace->versions.items[version].kind);
    if (!site && option_check(&OPTION_NATIVE_TIER, tier, &(Error){""}))
        query_set(&jump->query, &OPTION_NATIVE_TIER, tier);
}

bool native_go_to_symbols(const Page *page, RowId row, Jump *jump, Text *message)
{
    jump->query.command = SYMBOLS_COMMAND;
    return true;
}

bool native_go_to_cost(const Page *page, RowId row, Jump *jump, Text *message)
{
    jump->query.command = COST_COMMAND;
    return true;
}

bool native_go_to_functions(const Page *page, RowId row, Jump *jump, Text *message)
{
    const Input *shown = page->inputs.count ? page->inputs.items[0].input : NULL;
    const Input *other = first_with_images(page->workspace);
    if (shown && other && !other->is_base && shown->trace &&
        shown->trace->ranked->kind == MEASURE_THREAD_TIME && !has_images(shown)) {
        query_set(&jump->query, &OPTION_SUBJECT, other->name);
        text_printf(message, "%s has no native code; this is %s", input_short_name(shown),
                    input_short_name(other));
    }
    jump->query.command = NATIVE_COMMAND;
    query_unset(&jump->query, &OPTION_NATIVE_FUNCTION);
    query_unset(&jump->query, &OPTION_NATIVE_MODULE);
    return true;
}

Cell native_symbol_cell(NativeStore *store, const char *symbol, Text *scratch)
{
    Cell cell = cell_text(symbol);
    ManagedName managed = managed_name_of(store, slice_of(symbol), scratch);
    if (managed.evidence == MANAGED_GUESS)
        text_add(scratch, "?");
    if (managed.body != BODY_PLAIN)
        text_printf(scratch, " [%s]", body_kind_brief(managed.body));
    if (managed.evidence) {
        cell.brief = text_str(scratch) + managed.parts.type;
    } else if (slice_starts(slice_of(symbol), "[folded]")) {
        /* An empty method has thousands of twins in a game. The detail and JSON list them. */
        bool is_long = strnlen(symbol, LONGEST_SHOWN + 1) > LONGEST_SHOWN;
        il2cpp_without_hashes(scratch, (Slice){symbol, strnlen(symbol, LONGEST_SHOWN)});
        text_add(scratch, is_long ? "…" : "");
        cell.brief = text_str(scratch);
        cell.shown = is_long ? cell.brief : NULL;
        cell.tone = TONE_DOUBT;
    }
    return cell;
}

Cell native_managed_cell(NativeStore *store, const char *symbol, Text *scratch)
{
    managed_name_of(store, slice_of(symbol), scratch);
    return cell_text(text_str(scratch));
}

Cell native_evidence_cell(NativeStore *store, const char *symbol, Text *scratch)
{
    return cell_text(
        managed_evidence_key(managed_name_of(store, slice_of(symbol), scratch).evidence));
}

void native_summarise_symbols(const Input *input, Text *out)
{
    text_add(out, show_counted(native_module(input->symbols, 0)->function_count, "function").text);
}

void native_describe_symbols(const Input *input, Lines *out)
{
    const NativeImage *image = &input->symbols->images.items[0];
    Text identity = {0};
    pdb_identity_spell(&identity, &image->pdb);
    lines_add_fact(out, "Symbols", "%s, from %s",
                   show_counted(image->module->function_count, "function").text,
                   image->module->file);
    if (image->pdb_path)
        lines_add_fact(out, "Identity", "%s", text_str(&identity));
    text_free(&identity);
}
