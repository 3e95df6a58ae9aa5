#include "model/core/number.h"
#include "views/native/listing.h"
#include "views/page/inputs.h"

#define HOT_SHARE 0.1

enum { DEEPEST_SHOWN = 8 };

static const FunctionListing *listing_of(const Page *page)
{
    return native_rows(page);
}

static const ListingEntry *entry_of(const Page *page, RowId row)
{
    return &listing_of(page)->entries.items[row];
}

static bool is_code(const ListingEntry *entry)
{
    return entry->kind >= ENTRY_INSTRUCTION;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    Text scratch = {0};
    for (RowId row = 0; row < listing_of(page)->entries.count; row++)
        if (!filter ||
            chain_symbol_matches(NULL, filter, slice_of(page_identity(page, row, &scratch))))
            ARRAY_PUSH(*out, row);
    text_free(&scratch);
}

static void add_brief_name(const Page *page, const char *symbol, Text *out)
{
    Text scratch = {0};
    Cell name =
        native_symbol_cell(((const NativeState *)page->state)->native->store, symbol, &scratch);
    il2cpp_without_hashes(out, slice_of(name.brief ? name.brief : symbol));
    text_free(&scratch);
}

static void show_entry(const Page *page, RowId row, Text *out)
{
    const ListingEntry *entry = entry_of(page, row);
    if (is_code(entry)) {
        const char *target = entry->target;
        text_printf(out, "    %s%s", entry->text,
                    target                       ? "  → "
                    : entry->kind == ENTRY_TABLE ? "  (jump table)"
                                                 : "");
        if (target)
            add_brief_name(page, target, out);
        return;
    }
    text_repeat(out, "›", (int)MIN(entry->depth, (uint32_t)DEEPEST_SHOWN));
    if (entry->depth) {
        text_add_char(out, ' ');
        add_brief_name(page, entry->frame.function, out);
        text_add_char(out, ' ');
    }
    bool names_file = entry->kind == ENTRY_MANAGED_LINE || !*entry->text;
    if (entry->frame.file.path)
        text_printf(out, "%s%s%u%s",
                    names_file ? slice_file_name(slice_of(entry->frame.file.path)).data : "",
                    names_file ? ":" : "", entry->frame.line, *entry->text ? ": " : "");
    else if (entry->frame.between_lines)
        text_printf(out, "[%s]", entry->frame.between_lines);
    il2cpp_without_hashes(out, slice_of(entry->text));
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "%s0x%x ", entry_of(page, row)->sign == '-' ? "-" : "",
                entry_of(page, row)->instruction.rva);
    show_entry(page, row, scratch);
    return text_str(scratch);
}

static Cell get_text(const Page *page, RowId row, Text *scratch)
{
    const ListingEntry *entry = entry_of(page, row);
    Cell cell = cell_text(entry->text);
    show_entry(page, row, scratch);
    cell.shown = text_str(scratch);
    bool hot = entry->self > 0 && entry->self >= HOT_SHARE * listing_of(page)->function.self;
    cell.tone = entry->kind == ENTRY_MANAGED_LINE  ? TONE_GOOD
                : entry->kind == ENTRY_SOURCE_LINE ? TONE_ACCENT
                : entry->kind == ENTRY_UNDECODED   ? TONE_DOUBT
                : hot                              ? TONE_STRONG
                                                   : TONE_PLAIN;
    return cell;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    static const char *const keys[] = {
        [ENTRY_MANAGED_LINE] = "managed_line", [ENTRY_SOURCE_LINE] = "source_line",
        [ENTRY_INSTRUCTION] = "instruction",   [ENTRY_UNDECODED] = "undecoded",
        [ENTRY_TABLE] = "jump_table",          [ENTRY_ADDRESS] = "address"};
    return cell_text(keys[entry_of(page, row)->kind]);
}

static Cell get_rva(const Page *page, RowId row, Text *scratch)
{
    Cell cell = native_address_cell(entry_of(page, row)->instruction.rva, scratch);
    cell.shown = is_code(entry_of(page, row)) ? cell.shown : "";
    cell.tone = TONE_QUIET;
    return cell;
}

static Cell sample_cell(const Page *page, RowId row, double weight, Text *scratch)
{
    bool known = ((const NativeState *)page->state)->trace && is_code(entry_of(page, row));
    Cell cell = known ? cell_of(CELL_COUNT, weight) : UNKNOWN_CELL;
    cell.shown = weight == 0 ? "" : NULL;
    return cell;
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    const ListingEntry *entry = entry_of(page, row);
    Cell cell =
        is_code(entry) ? cell_share(entry->self, listing_of(page)->function.self) : UNKNOWN_CELL;
    cell.shown = entry->self == 0 ? "" : NULL;
    cell.tone = cell.number >= HOT_SHARE ? TONE_BAD : TONE_PLAIN;
    return cell;
}

static Cell get_bytes(const Page *page, RowId row, Text *scratch)
{
    const ListingEntry *entry = entry_of(page, row);
    const Chain *chain = &(entry->sign == '-' ? listing_of(page)->base : listing_of(page))->chain;
    Slice bytes =
        slice_from(text_slice(&chain->code.bytes), entry->instruction.rva - chain->function->rva);
    bytes = slice_until(bytes, entry->kind == ENTRY_ADDRESS ? 0 : entry->instruction.size);
    for (size_t i = 0; i < bytes.len; i++)
        text_printf(scratch, "%02x", (uint8_t)bytes.data[i]);
    Cell cell = cell_text(text_str(scratch));
    cell.shown = text_str(scratch);
    cell.tone = TONE_QUIET;
    return cell;
}

static bool open_row(const Page *page, RowId row, Jump *jump)
{
    const FunctionListing *listing = listing_of(page);
    const ListingEntry *entry = entry_of(page, row);
    if (!entry->target || entry->target_function == NO_ID || entry->sign == '-')
        return false;
    if (listing->function.image != NO_ID)
        return native_open_function(page, listing->function.image, entry->target_function, jump);
    const Method *callee = trace_method_of(listing->side->trace, entry->target_function);
    native_jump_to_function(jump, trace_text(listing->side->trace, callee->module), entry->target);
    return true;
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    char sign = entry_of(page, row)->sign;
    return sign == '+'   ? (Cell){CELL_TEXT, TONE_GOOD, .text = "added", .shown = "+"}
           : sign == '-' ? (Cell){CELL_TEXT, TONE_BAD, .text = "removed", .shown = "-"}
                         : (Cell){CELL_TEXT, .text = "both", .shown = ""};
}

static Cell get_base_share(const Page *page, RowId row, double weight, Text *scratch)
{
    Cell cell = is_code(entry_of(page, row))
                    ? cell_share(weight, listing_of(page)->base->function.self)
                    : UNKNOWN_CELL;
    cell.shown = weight == 0 ? "" : NULL;
    return cell;
}

static const CodeVersion *version_of(const FunctionListing *listing)
{
    uint32_t number = listing->function.image == NO_ID ? listing->function.version_number : 0;
    const CodeVersion *version = number ? &listing->side->trace->versions.items[number - 1] : NULL;
    return version && version->kind != CODE_NATIVE && version->kind != CODE_AOT ? version : NULL;
}

/* A bit for each tier of its method whose bytes the trace has. */
static unsigned kept_tiers(const FunctionListing *listing)
{
    const Trace *trace = listing->side->trace;
    const CodeVersion *version = version_of(listing);
    unsigned tiers = 0;
    for (VersionId id = version ? trace->methods.items[version->method].first_version : NO_ID;
         id != NO_ID; id = trace->versions.items[id].next)
        tiers |= code_details_code(&trace->details, id).bytes.len
                     ? 1U << trace->versions.items[id].kind
                     : 0;
    return tiers;
}

/* Through the other tiers for --tier. For --against, the baseline comes first and nothing last. */
bool listing_next_tier(const Page *page, RowId row, Jump *jump, const Option *option, Text *message)
{
    const FunctionListing *listing =
        query_has(&page->query, &OPTION_NATIVE_FUNCTION) ? listing_of(page) : NULL;
    const CodeVersion *version = listing ? version_of(listing) : NULL;
    unsigned others = version ? kept_tiers(listing) & ~(1U << version->kind) : 0;
    const char *next = NULL;
    if (option == &OPTION_NATIVE_TIER) {
        for (unsigned step = CODE_KIND_COUNT; version && step-- > 1;)
            if (others >> (version->kind + step) % CODE_KIND_COUNT & 1)
                next = code_kind_key((version->kind + step) % CODE_KIND_COUNT);
    } else if (listing && listing->side->baseline && !listing->base) {
        next = "base";
    } else {
        for (CodeKind kind = CODE_KIND_COUNT;
             kind-- > 0 && !query_is(&page->query, option, code_kind_key(kind));)
            next = others >> kind & 1 ? code_kind_key(kind) : next;
    }
    if (!next && (option == &OPTION_NATIVE_TIER || !listing || !listing->base)) {
        text_add(message,
                 "Open the disassembly of a method that has another tier or a baseline first.");
        return false;
    }
    query_unset(&jump->query, &OPTION_NATIVE_AGAINST);
    if (next)
        query_set(&jump->query, option, next);
    return true;
}

static bool is_hotter(const FunctionListing *listing, RowId a, RowId b)
{
    double difference = listing->entries.items[a].self - listing->entries.items[b].self;
    return difference != 0 ? difference > 0 : a < b;
}

/* From a row with no samples, or from the last that has some, it goes to the hottest. */
bool listing_go_to_hottest(const Page *page, RowId row, Jump *jump, Text *message)
{
    FunctionListing *listing =
        query_has(&page->query, &OPTION_NATIVE_FUNCTION) ? native_rows(page) : NULL;
    RowId hottest = ROOT_ROW;
    RowId next = ROOT_ROW;
    for (RowId at = 0; listing && at < listing->entries.count; at++) {
        if (listing->entries.items[at].self == 0)
            continue;
        hottest = hottest == ROOT_ROW || is_hotter(listing, at, hottest) ? at : hottest;
        if (row != ROOT_ROW && is_hotter(listing, row, at) &&
            (next == ROOT_ROW || is_hotter(listing, at, next)))
            next = at;
    }
    if (hottest == ROOT_ROW) {
        text_add(message, listing ? "No instruction of this function has samples." : "");
        return false;
    }
    Text scratch = {0};
    jump->select = arena_strdup(&listing->arena,
                                page_identity(page, next == ROOT_ROW ? hottest : next, &scratch));
    text_free(&scratch);
    return true;
}

static void describe_tiers(Page *page, const FunctionListing *listing)
{
    const CodeVersion *version = version_of(listing);
    page_add_fact(page, "tier", cell_text(version ? code_kind_key(version->kind) : NULL));
    if (!version)
        return;
    unsigned others = kept_tiers(listing) & ~(1U << version->kind);
    lines_add_fact(&page->headline, "Tier", "%s", code_kind_name(version->kind));
    for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++)
        if (others >> kind & 1)
            lines_extend(&page->headline, TONE_QUIET, "%s %s",
                         others & ((1U << kind) - 1) ? "," : "; --tier also shows",
                         code_kind_key(kind));
}

static void describe_base(Page *page, const FunctionListing *listing)
{
    const FunctionListing *base = listing->base;
    const CodeVersion *version = version_of(base);
    size_t added = 0;
    size_t removed = 0;
    for (size_t i = 0; i < listing->entries.count; i++) {
        const ListingEntry *entry = &listing->entries.items[i];
        added += entry->kind == ENTRY_INSTRUCTION && entry->sign == '+';
        removed += entry->kind == ENTRY_INSTRUCTION && entry->sign == '-';
    }
    page_add_fact(page, "base_tier", cell_text(version ? code_kind_key(version->kind) : NULL));
    page_add_fact(page, "base_size", cell_count(base->chain.function->size));
    page_add_fact(page, "base_instructions", cell_count(base->chain.code.counts.instructions));
    page_add_fact(page, "base_self",
                  base->side->trace ? cell_of(CELL_COUNT, base->function.self) : UNKNOWN_CELL);
    page_add_fact(page, "added", cell_count(added));
    page_add_fact(page, "removed", cell_count(removed));
    lines_add_fact(&page->headline, "Against",
                   "%s %s, %s: ", base->side == listing->side ? "its" : "the baseline's",
                   version ? code_kind_name(version->kind) : "code",
                   show_counted(base->chain.function->size, "byte").text);
    if (added || removed)
        lines_extend(&page->headline, TONE_PLAIN, "%s added, %s removed",
                     show_counted((double)added, "instruction").text,
                     show_count((double)removed).text);
    else
        lines_extend(&page->headline, TONE_PLAIN, "the same instructions, apart from addresses");
}

static void summarise(Page *page, const FunctionListing *listing)
{
    const NativeState *state = page->state;
    const FunctionCost *function = &listing->function;
    chain_add_facts(page, &listing->chain);
    page_add_fact(page, "module", cell_text(names_text(page->workspace->names, function->module)));
    page_add_fact(page, "self", state->trace ? cell_of(CELL_COUNT, function->self) : UNKNOWN_CELL);
    page_add_fact(page, "total",
                  state->trace ? cell_of(CELL_COUNT, function->total) : UNKNOWN_CELL);
    if (listing->base)
        describe_base(page, listing);
    chain_describe(&listing->chain, &page->headline);
    describe_tiers(page, listing);
    double whole = state->profile.total_work;
    if (state->trace && whole > 0)
        lines_add_fact(&page->headline, "Samples", "self %s (%s), total %s (%s) of %s",
                       show_count(function->self).text, show_share(function->self / whole).text,
                       show_count(function->total).text, show_share(function->total / whole).text,
                       unit_describe(state->trace->ranked->unit, whole, &page->arena));
    if (listing->chain.code.problem)
        page_warn(page, "native.no-disassembly", "%s", listing->chain.code.problem);
    if (listing->chain.code.counts.undecoded)
        page_warn(page, "native.undecoded",
                  "%s could not be decoded, so the counts are incomplete and the instructions "
                  "just after them may be wrong",
                  show_counted(listing->chain.code.counts.undecoded, "byte").text);
}

FIELDS_OF(entry_of)

static bool compare(Page *page, FunctionListing *listing, const char *against, Error *error)
{
    static const Column columns[] = {
        {"base_share", "Before", FIELD_AS(get_base_share, entry_of, base_self), .width = 6,
         .help = "the same share in the code that it is compared with"},
        {"change", "", get_change, .width = 1, .left = true,
         .help = "+ is only in this code, - only in the other"},
    };
    bool of_baseline = strcmp(against, "base") == 0;
    FunctionListing *base = page_alloc(page, sizeof *base, listing_free);
    base->side = of_baseline ? native_begin_base(page, error) : listing->side;
    Text name = {0};
    il2cpp_without_hashes(&name, slice_of(listing->function.name));
    bool ok = base->side &&
              listing_build(page, text_str(&name),
                            of_baseline ? query_text(&page->query, &OPTION_NATIVE_TIER) : against,
                            base, error);
    /* A pattern may also match a longer name. */
    Text found = {0};
    il2cpp_without_hashes(&found, slice_of(ok ? base->function.name : ""));
    ok = ok && (slice_equal(text_slice(&found), text_slice(&name)) ||
                error_set(error, "it has no code of %.400s; `clrlens native` lists what it has",
                          listing->function.name));
    text_free(&found);
    text_free(&name);
    if (!ok)
        return of_baseline && base->side ? error_at(error, "the baseline") : false;
    const char *problem =
        listing->chain.code.problem ? listing->chain.code.problem : base->chain.code.problem;
    if (problem)
        return error_set(error, "there is no code to compare%s: %.800s",
                         listing->chain.code.problem ? "" : " with", problem);
    listing_compare(listing, base);
    page_add_columns(page, columns, COUNT_OF(columns));
    return true;
}

bool native_list_code(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .open = open_row};
    Audience of_samples = ((const NativeState *)page->state)->trace ? FOR_ALL : FOR_SCRIPTS;
    const Column columns[] = {
        {"share", "Share", get_share, .width = 6, .audience = of_samples,
         .help = "this instruction's share of the function's self samples"},
        {"self", "Self", FIELD_AS(sample_cell, entry_of, self), .width = 6, .audience = of_samples,
         .drop_rank = 2,
         .help =
             "samples at this instruction; the processor often reports the one after the slow one"},
        {"called", "Callees", FIELD_AS(sample_cell, entry_of, called), .width = 7,
         .audience = of_samples, .drop_rank = 1,
         .help = "samples in the functions that this instruction called"},
        {"rva", "Address", get_rva, .width = 9, .rising = true,
         .help = "its offset in the module, or in a jitted method"},
        {"encoding", "Bytes", get_bytes, .width = 20, .drop_rank = 3, .left = true,
         .help = "the instruction's machine code"},
        {"text", "Instruction, below its source line", get_text, .left = true,
         .help = "› marks inlined code; Enter follows a call"},
        {"kind", .get = get_kind, .left = true},
        {"function", TEXT_FIELD(entry_of, frame.function)},
        {"inline_depth", FIELD(CELL_COUNT, entry_of, depth)},
        {"file", TEXT_FIELD(entry_of, frame.file.path)},
        {"line", FIELD(CELL_COUNT, entry_of, frame.line), .zero_is_unknown = true},
        {"target", TEXT_FIELD(entry_of, target)},
    };
    FunctionListing *listing = native_keep_rows(page, sizeof *listing, listing_free);
    const char *against = query_text(&page->query, &OPTION_NATIVE_AGAINST);
    listing->side = page->state;
    page_add_columns(page, columns, 1);
    if (!listing_build(page, query_text(&page->query, &OPTION_NATIVE_FUNCTION),
                       query_text(&page->query, &OPTION_NATIVE_TIER), listing, error) ||
        (against && !compare(page, listing, against, error)))
        return false;
    page_add_columns(page, columns + 1, COUNT_OF(columns) - 1);
    page->rows = &rows;
    page->lists_all = true;
    page->empty = listing->entries.count ? "No line matches." : "There is no code to show.";
    summarise(page, listing);
    return true;
}
