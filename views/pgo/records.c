/* The subject's records, as `dotnet-pgo dump` lists them. */
#include "views/method/options.h"
#include "views/pgo/state.h"

static const Profile *profile_of(const Page *page)
{
    return ((const PgoState *)page->state)->sides.subject->profile;
}

static const AuditedMethod *audited_of(const Page *page, RowId row)
{
    return &((const PgoState *)page->state)->audit.methods.items[row >> 32];
}

static const ProfileRecord *record_of(const Page *page, RowId row)
{
    return profile_record(profile_of(page), audited_of(page, row)->methods[SIDE_SUBJECT],
                          (uint32_t)row);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const PgoState *state = page->state;
    bool *kept = xcalloc(state->audit.methods.count + 1, sizeof *kept);
    for (size_t i = 0; i < state->by_place.count; i++)
        kept[state->by_place.items[i]] = true;
    for (uint32_t id = 0; id < state->audit.methods.count; id++) {
        const ProfileMethod *method = state->audit.methods.items[id].methods[SIDE_SUBJECT];
        for (uint32_t i = 0; kept[id] && method && i < method->record_count; i++)
            ARRAY_PUSH(*out, map_pair(id, i));
    }
    free(kept);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    pgo_add_method_name(page->state, audited_of(page, row), scratch);
    return text_str(scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const AuditedMethod *method = audited_of(page, row);
    const char *full = identity(page, row, scratch);
    return (Cell){.type = CELL_TEXT,
                  .text = pgo_text(page->state, method->name),
                  .shown = full,
                  .brief = full + method->parts.type};
}

static Cell get_arguments(const Page *page, RowId row, Text *scratch)
{
    return cell_text(
        pgo_text(page->state, audited_of(page, row)->methods[SIDE_SUBJECT]->arguments));
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    uint32_t kind = record_of(page, row)->kind;
    const char *name = profile_record_kind_name(kind);
    text_printf(scratch, "%u", kind);
    return name ? cell_text(name) : (Cell){.type = CELL_UNKNOWN, .shown = text_str(scratch)};
}

static Cell get_offset(const Page *page, RowId row, Text *scratch)
{
    const ProfileRecord *record = record_of(page, row);
    return cell_shown_as(cell_of(CELL_NUMBER, record->offset), scratch, "IL_%04x",
                         (uint32_t)record->offset);
}

static Cell get_other(const Page *page, RowId row, Text *scratch)
{
    uint32_t other = (uint32_t)record_of(page, row)->other;
    return cell_shown_as(cell_of(CELL_NUMBER, other), scratch, "0x%x", other);
}

static bool is_number(const ProfileRecord *record)
{
    return record->slots == 1 && record_content(record->kind) <= HOLDS_64;
}

static Cell get_value(const Page *page, RowId row, Text *scratch)
{
    const ProfileRecord *record = record_of(page, row);
    return is_number(record) ? cell_of(CELL_COUNT, profile_counter(profile_of(page), record))
                             : UNKNOWN_CELL;
}

static void add_bin(const Page *page, const ProfileRecord *record, size_t n, Text *out)
{
    const ProfileBin *bin = profile_bin(profile_of(page), record, n);
    RecordContent content = record_content(record->kind);
    text_printf(out, "%u ", bin->slots);
    if (content != HOLDS_TYPES && content != HOLDS_METHODS)
        text_printf(out, "%lld", (long long)bin->value);
    else
        text_add(out, bin->value == SLOT_EMPTY     ? "NULL"
                      : bin->value == SLOT_UNKNOWN ? "UNKNOWN"
                                                   : pgo_text(page->state, (NameId)bin->value));
}

static Cell get_histogram(const Page *page, RowId row, Text *scratch)
{
    const ProfileRecord *record = record_of(page, row);
    for (size_t i = 0; !is_number(record) && i < record->bin_count; i++) {
        text_separate(scratch, "; ");
        add_bin(page, record, i, scratch);
    }
    return cell_text(text_str(scratch));
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const ProfileRecord *record = record_of(page, row);
    Text text = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &text));
    lines_add_fact(out, "Record", "kind %u at IL_%04x, other 0x%x, %s", record->kind,
                   (uint32_t)record->offset, (uint32_t)record->other,
                   show_counted(record->slots, "value").text);
    for (size_t i = 0; !is_number(record) && i < record->bin_count; i++) {
        text_clear(&text);
        add_bin(page, record, i, &text);
        lines_add_fact(out, i ? "" : "Samples", "%s", text_str(&text));
    }
    text_free(&text);
}

FIELDS_OF(audited_of)
FIELDS_OF(record_of)

void pgo_list_records(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = method_open_row};
    static const Column columns[] = {
        {"name", "Method", get_name, .left = true, .is_name = true,
         .help = "the method that the record belongs to"},
        {"module", NAME_FIELD(audited_of, assembly)},
        {"generic_arguments", .get = get_arguments, .left = true},
        {"kind", "Kind", get_kind, .width = 17, .left = true,
         .help = "the runtime's name for this kind of record"},
        {"kind_code", FIELD(CELL_NUMBER, record_of, kind), .rising = true},
        {"il_offset", "Offset", get_offset, .width = 7, .rising = true,
         .help = "its place in the method's IL"},
        {"other", "Other", get_other, .width = 10, .drop_rank = 1, .rising = true,
         .help = "the target of an edge, or the flags of a call site"},
        {"slots", FIELD(CELL_COUNT, record_of, slots)},
        {"value", "Value", get_value, .width = 11,
         .help = "the counter's value; the detail lists the samples of a histogram"},
        {"histogram", .get = get_histogram, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->names_methods = true;
    page->empty = "No record matches.";
}
