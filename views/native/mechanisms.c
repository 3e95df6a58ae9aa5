/* Samples by IL2CPP mechanism. A row opens into the methods that pay for it. */
#include "model/native/mechanisms.h"

#include <string.h>

#include "model/core/number.h"
#include "model/cost/estimate.h"
#include "views/native/state.h"
#include "views/page/inputs.h"

typedef struct {
    MechanismHit hit;
    double weight;
} MechanismUse;

/* Rows below MECHANISM_COUNT are mechanisms, and the uses follow. */
typedef struct {
    double weights[MECHANISM_COUNT];
    ARRAY(MechanismUse) uses;
} Mechanisms;

static const MechanismUse *use_of(const Page *page, RowId row)
{
    const Mechanisms *mechanisms = native_rows(page);
    return row < MECHANISM_COUNT ? NULL : &mechanisms->uses.items[row - MECHANISM_COUNT];
}

static Mechanism mechanism_of(const Page *page, RowId row)
{
    return use_of(page, row) ? use_of(page, row)->hit.mechanism : (Mechanism)row;
}

static double weight_of(const Page *page, RowId row)
{
    const Mechanisms *mechanisms = native_rows(page);
    return use_of(page, row) ? use_of(page, row)->weight : mechanisms->weights[row];
}

static NativeStore *store_of(const Page *page)
{
    return ((const NativeState *)page->state)->native->store;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const Mechanisms *mechanisms = native_rows(page);
    for (RowId row = 0; parent == ROOT_ROW && row < MECHANISM_COUNT; row++)
        if (mechanisms->weights[row] != 0)
            ARRAY_PUSH(*out, row);
    for (size_t i = 0; parent < MECHANISM_COUNT && i < mechanisms->uses.count; i++)
        if (mechanisms->uses.items[i].hit.mechanism == parent)
            ARRAY_PUSH(*out, MECHANISM_COUNT + i);
}

static bool has_children(const Page *page, RowId row)
{
    return row < MECHANISM_COUNT;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const MechanismUse *use = use_of(page, row);
    return !use ? mechanism_key((Mechanism)row) : use->hit.caller ? use->hit.caller : use->hit.via;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const MechanismUse *use = use_of(page, row);
    Cell cell = cell_text(identity(page, row, scratch));
    if (!use) {
        cell.shown = mechanism_title((Mechanism)row);
        cell.tone = mechanism_is_overhead((Mechanism)row) ? TONE_STRONG : TONE_PLAIN;
        return cell;
    }
    const char *names[] = {cell.text, use->hit.via};
    for (size_t i = 0; i < (strcmp(names[0], names[1]) != 0 ? 2U : 1U); i++) {
        Text spelled = {0};
        Cell name = native_symbol_cell(store_of(page), names[i], &spelled);
        text_separate(scratch, " › ");
        il2cpp_without_hashes(scratch, slice_of(name.brief ? name.brief : names[i]));
        text_free(&spelled);
    }
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_mechanism(const Page *page, RowId row, Text *scratch)
{
    return cell_text(mechanism_key(mechanism_of(page, row)));
}

static Cell get_overhead(const Page *page, RowId row, Text *scratch)
{
    return cell_flag(mechanism_is_overhead(mechanism_of(page, row)));
}

static Cell get_self(const Page *page, RowId row, Text *scratch)
{
    return native_weight_cell(page, row, weight_of(page, row), scratch);
}

static Cell get_amount(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_COUNT, weight_of(page, row));
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return native_share_cell(page, row, weight_of(page, row), scratch);
}

static Cell get_bar(const Page *page, RowId row, Text *scratch)
{
    Cell cell = get_share(page, row, scratch);
    lines_add_bar_to(scratch, cell.number, 10);
    cell.shown = text_str(scratch);
    cell.tone = mechanism_is_overhead(mechanism_of(page, row)) ? TONE_ACCENT : TONE_QUIET;
    return cell;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const MechanismUse *use = use_of(page, row);
    lines_add(out, TONE_STRONG, "%s", mechanism_title(mechanism_of(page, row)));
    if (!use) {
        lines_add(out, TONE_PLAIN, "%s", mechanism_meaning((Mechanism)row));
        return;
    }
    if (use->hit.caller && use->hit.caller != use->hit.via)
        lines_add_fact(out, "Caller", "%s", use->hit.caller);
    lines_add_fact(out, "Calls", "%s", use->hit.via);
}

static bool open_row(const Page *page, RowId row, Jump *jump)
{
    if (!use_of(page, row) || mechanism_of(page, row) == MECHANISM_UNRESOLVED)
        return false;
    query_unset(&jump->query, &OPTION_NATIVE_MECHANISMS);
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    query_set(&jump->query, &OPTION_NATIVE_FUNCTION, identity(page, row, NULL));
    return true;
}

static bool is_wanted(const Page *page, const MechanismHit *hit, VersionId leaf)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    const Trace *trace = ((const NativeState *)page->state)->trace;
    return native_module_is_wanted(page, trace_method_of(trace, leaf)->module) &&
           (!filter || chain_symbol_matches(store_of(page), filter, slice_of(hit->via)) ||
            (hit->caller && chain_symbol_matches(store_of(page), filter, slice_of(hit->caller))));
}

static void add_up(const Page *page, Mechanisms *mechanisms)
{
    const NativeState *state = page->state;
    const Trace *trace = state->trace;
    MechanismHit *hits = mechanisms_of_stacks(trace);
    Map rows = {0};
    ARRAY_RESERVE(mechanisms->uses, 1);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MechanismHit hit = hits[stack];
        double weight = state->profile.work[stack];
        if (weight == 0 || !is_wanted(page, &hit, trace->stacks.nodes.items[stack].version))
            continue;
        uint64_t key = map_hash_bytes(hit.via, strlen(hit.via), hit.mechanism);
        uint32_t *row =
            map_slot(&rows, hit.caller ? map_hash_bytes(hit.caller, strlen(hit.caller), key) : key);
        if (*row == NO_ID) {
            *row = (uint32_t)mechanisms->uses.count;
            ARRAY_PUSH(mechanisms->uses, (MechanismUse){hit, 0});
        }
        mechanisms->uses.items[*row].weight += weight;
        mechanisms->weights[hit.mechanism] += weight;
    }
    map_free(&rows);
    free(hits);
}

/* Most mechanisms are inlined, and only a full PDB shows that. */
static double generated_without_inline_sites(const NativeState *state)
{
    const Trace *trace = state->trace;
    double weight = 0;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        VersionId leaf = trace->stacks.nodes.items[stack].version;
        const NativeSite *site = native_site_of(trace, leaf);
        GeneratedName name;
        if (state->profile.work[stack] == 0 ||
            !il2cpp_parse(names_slice(trace->names, trace_method_of(trace, leaf)->name), &name))
            continue;
        NativeModule *module = site ? native_module(state->native, site->image) : NULL;
        if (!module || module->function(module, site->function)->size_inferred)
            weight += state->profile.work[stack];
    }
    return weight;
}

/* Returns their sum. */
static double add_up_overhead(const Mechanisms *mechanisms, Mechanism *largest)
{
    double overhead = 0;
    *largest = 0;
    for (Mechanism mechanism = 0; mechanism_is_overhead(mechanism); mechanism++) {
        overhead += mechanisms->weights[mechanism];
        if (mechanisms->weights[mechanism] > mechanisms->weights[*largest])
            *largest = mechanism;
    }
    return overhead;
}

static void summarise(Page *page, const Mechanisms *mechanisms)
{
    const NativeState *state = page->state;
    double total = state->profile.total_work;
    Mechanism most;
    double overhead = add_up_overhead(mechanisms, &most);
    page_add_fact(page, "total", cell_of(CELL_COUNT, total));
    page_add_fact(page, "overhead_share", cell_share(overhead, total));
    if (!(total > 0))
        return;
    if (!(overhead > 0) && !estimate_has_generated_code(state->trace))
        lines_add_fact(&page->headline, "IL2CPP",
                       "none of its code was found; if this is a player, see `clrlens symbols`");
    else
        lines_add_fact(&page->headline, "IL2CPP", "runtime overhead takes %s of %s",
                       show_share(overhead / total).text,
                       unit_describe(state->trace->ranked->unit, total, &page->arena));
    if (overhead > 0)
        lines_add_fact(&page->headline, "Largest", "%s, with %s", mechanism_title(most),
                       show_share(mechanisms->weights[most] / total).text);
    double hidden = generated_without_inline_sites(state);
    if (hidden > 0)
        page_warn(page, "native.no-inline-sites",
                  "%s of the samples are in generated code whose inlining is not known, so the "
                  "mechanisms' shares may be too low; open the trace itself with the full PDB",
                  show_share(hidden / total).text);
}

static void free_rows(void *rows)
{
    ARRAY_FREE(((Mechanisms *)rows)->uses);
}

void native_add_mechanism_finding(Page *page)
{
    double total = ((const NativeState *)page->state)->profile.total_work;
    Mechanisms mechanisms = {0};
    add_up(page, &mechanisms);
    free_rows(&mechanisms);
    Mechanism most;
    double overhead = add_up_overhead(&mechanisms, &most);
    if (!(overhead > 0))
        return;
    Finding *finding = page_add_finding(
        page, TONE_ACCENT, "IL2CPP's runtime overhead takes %s of the samples; %s alone takes %s",
        show_share(overhead / total).text, mechanism_title(most),
        show_share(mechanisms.weights[most] / total).text);
    finding->option = &OPTION_NATIVE_MECHANISMS;
    finding->value = "";
}

FIELDS_OF(use_of)

void native_list_mechanisms(Page *page)
{
    static const RowSource rows = {children, identity, .has_children = has_children,
                                   .detail = detail, .open = open_row};
    const Column columns[] = {
        {"name", "Mechanism, and the methods that use it", get_name, .left = true,
         .help = "a kind of work that IL2CPP adds, or other code; unfold it for the methods, as "
                 "caller › runtime function"},
        {"self", "Self", get_self, .width = 6,
         .help = "its share of all samples; each sample counts in one row"},
        {"amount", native_amount_title(page), get_amount, .width = 8, .drop_rank = 2,
         .audience = FOR_PEOPLE, .help = "Self as an amount, in place of a share"},
        {"bar", "", get_bar, .width = 10, .drop_rank = 1, .audience = FOR_PEOPLE},
        {"self_share", .get = get_share},
        {"mechanism", .get = get_mechanism, .left = true},
        {"overhead", .get = get_overhead},
        {"via", TEXT_FIELD(use_of, hit.via)},
    };
    Mechanisms *mechanisms = native_keep_rows(page, sizeof *mechanisms, free_rows);
    add_up(page, mechanisms);
    summarise(page, mechanisms);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "self";
    page->empty = "No sample here matches.";
}
