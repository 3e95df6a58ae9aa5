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

/* The function that a call or a jump leaves for, or NO_ID. */
static uint32_t target_of(const Page *page, RowId row)
{
    const FunctionListing *listing = listing_of(page);
    const ListingEntry *entry = entry_of(page, row);
    if (!is_code(entry) || entry->instruction.target == NO_ID)
        return NO_ID;
    uint32_t target = native_function_at_rva(listing->chain.module, entry->instruction.target);
    return target == listing->function.function && entry->instruction.flow != FLOW_CALL ? NO_ID
                                                                                        : target;
}

static Cell get_target(const Page *page, RowId row, Text *scratch)
{
    NativeModule *module = listing_of(page)->chain.module;
    uint32_t target = target_of(page, row);
    return cell_text(target == NO_ID ? NULL : module->function(module, target)->name);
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
        const char *target = get_target(page, row, out).text;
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
    il2cpp_without_hashes(out, slice_of(entry->text));
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "0x%x ", entry_of(page, row)->instruction.rva);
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
    const Chain *chain = &listing_of(page)->chain;
    const ListingEntry *entry = entry_of(page, row);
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
    return native_open_function(page, listing_of(page)->function.image, target_of(page, row), jump);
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
        text_add(message, "This needs the disassembly of a function with samples.");
        return false;
    }
    Text scratch = {0};
    jump->select = arena_strdup(&listing->arena,
                                page_identity(page, next == ROOT_ROW ? hottest : next, &scratch));
    text_free(&scratch);
    return true;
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
    chain_describe(&listing->chain, &page->headline);
    double whole = state->profile.total_work;
    if (whole > 0)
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

bool native_list_code(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .open = open_row};
    Audience of_samples = ((const NativeState *)page->state)->trace ? FOR_ALL : FOR_SCRIPTS;
    const Column columns[] = {
        {"share", "Share", get_share, .width = 6, .audience = of_samples,
         .help = "of the samples that end in this function"},
        {"self", "Self", FIELD_AS(sample_cell, entry_of, self), .width = 6, .audience = of_samples,
         .drop_rank = 2,
         .help = "samples here; the processor often reports the instruction after the slow one"},
        {"called", "Called", FIELD_AS(sample_cell, entry_of, called), .width = 6,
         .audience = of_samples, .drop_rank = 1,
         .help = "samples within what this instruction called"},
        {"rva", "Address", get_rva, .width = 9, .rising = true},
        {"encoding", "Bytes", get_bytes, .width = 20, .drop_rank = 3, .left = true},
        {"text", "Instruction, below its C++ line", get_text, .left = true,
         .help = "› marks inlined code; Enter follows a call"},
        {"kind", .get = get_kind, .left = true},
        {"function", TEXT_FIELD(entry_of, frame.function)},
        {"inline_depth", FIELD(CELL_COUNT, entry_of, depth)},
        {"file", TEXT_FIELD(entry_of, frame.file.path)},
        {"line", FIELD(CELL_COUNT, entry_of, frame.line), .zero_is_unknown = true},
        {"target", .get = get_target, .left = true},
    };
    FunctionListing *listing = native_keep_rows(page, sizeof *listing, listing_free);
    if (!listing_build(page, listing, error))
        return false;
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->lists_all = true;
    page->empty = listing->entries.count ? "No line matches." : "There is no code to show.";
    summarise(page, listing);
    return true;
}
