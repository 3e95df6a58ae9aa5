/* A row for each method, which opens into its code versions; and the same for changes of status. */
#include "model/core/number.h"
#include "views/coverage/state.h"
#include "views/method/options.h"
#include "views/page/code_text.h"

static const Coverage *coverage_of(const Page *page)
{
    return &((const CoverageState *)page->state)->coverage;
}

static const Method *method_of(const Page *page, RowId row)
{
    return &coverage_of(page)->trace->methods.items[coverage_row_method(page->state, row)];
}

static bool is_version(RowId row)
{
    return coverage_row_kind(row) == ROW_VERSION;
}

static const StatusChange *change_of(const Page *page, RowId row)
{
    return &((const CoverageState *)page->state)->diff.changes.items[(uint32_t)row];
}

/* The row's versions taken together: one, or all of the method's. */
static CodeVersion code_of(const Page *page, RowId row)
{
    const CodeVersion *versions = coverage_of(page)->trace->versions.items;
    if (is_version(row))
        return versions[(uint32_t)row];
    CodeVersion all = {.loaded = TIME_NEVER};
    IdList code = {0};
    coverage_all_code(coverage_of(page), coverage_row_method(page->state, row), &code);
    for (size_t i = 0; i < code.count; i++) {
        all.loaded = MIN(all.loaded, versions[code.items[i]].loaded);
        all.size += versions[code.items[i]].size;
        all.evidence |= versions[code.items[i]].evidence;
    }
    ARRAY_FREE(code);
    return all;
}

static double self_of(const Page *page, RowId row)
{
    const Coverage *coverage = coverage_of(page);
    return is_version(row) ? coverage->versions[(uint32_t)row].self
                           : coverage->methods[coverage_row_method(page->state, row)].self;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    Cell cell = code_method_cell(coverage_of(page)->trace, method_of(page, row));
    if (is_version(row)) {
        text_printf(scratch,
                    "%s%s: ", code_kind_name(coverage_kind(coverage_of(page), (uint32_t)row)),
                    code_of(page, row).is_thunk ? " async thunk" : "");
        code_describe_evidence(code_of(page, row).evidence, scratch);
        cell.shown = text_str(scratch);
        cell.brief = NULL;
    }
    return cell;
}

static Cell status_cell(KindSet kinds, Text *scratch)
{
    kind_set_status(kinds, scratch);
    return cell_text(text_str(scratch));
}

static Cell get_status(const Page *page, RowId row, Text *scratch)
{
    const Coverage *coverage = coverage_of(page);
    if (coverage_row_kind(row) == ROW_CHANGE)
        return status_cell(change_of(page, row)->after, scratch);
    if (is_version(row))
        return status_cell(KIND_BIT(coverage_kind(coverage, (uint32_t)row)), scratch);
    return status_cell(coverage->methods[(uint32_t)row].kinds, scratch);
}

static Cell get_self(const Page *page, RowId row, Text *scratch)
{
    return cell_weight(self_of(page, row), coverage_of(page)->work, scratch);
}

static Cell get_samples(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_COUNT, self_of(page, row));
}

static Cell get_self_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share(self_of(page, row), coverage_of(page)->work);
}

static Cell get_ran_as(const Page *page, RowId row, Text *scratch)
{
    const Coverage *coverage = coverage_of(page);
    VersionId version =
        is_version(row) ? (uint32_t)row
                        : coverage_main_version(coverage, coverage_row_method(page->state, row));
    if (version == NO_ID || !coverage->versions[version].ran)
        return BLANK_CELL;
    CodeKind kind = coverage_kind(coverage, version);
    return (Cell){.type = CELL_TEXT,
                  .text = code_kind_key(kind),
                  .shown = code_kind_name(kind),
                  .brief = code_kind_brief(kind),
                  .tone = code_kind_tone(kind)};
}

static Cell get_history(const Page *page, RowId row, Text *scratch)
{
    const Coverage *coverage = coverage_of(page);
    IdList history = {0};
    if (is_version(row))
        ARRAY_PUSH(history, (uint32_t)row);
    else
        coverage_history(coverage, coverage_row_method(page->state, row), &history);
    /* Two strings in one buffer: the keys for scripts, then the brief names for people. */
    size_t shown_at = 0;
    for (int brief = 0; brief < 2 && history.count; brief++) {
        shown_at = scratch->len;
        for (size_t i = 0; i < history.count; i++) {
            CodeKind kind = coverage_kind(coverage, history.items[i]);
            text_add(scratch, i == 0 ? "" : !brief ? ">" : history.count > 3 ? "›" : " › ");
            text_add(scratch, brief ? code_kind_brief(kind) : code_kind_key(kind));
        }
        text_add_char(scratch, '\0');
    }
    ARRAY_FREE(history);
    Cell cell = cell_text(text_str(scratch));
    cell.shown = shown_at ? scratch->data + shown_at : "not R2R";
    return cell;
}

static Cell get_loaded(const Page *page, RowId row, Text *scratch)
{
    return cell_time(code_of(page, row).loaded);
}

static Cell get_size(const Page *page, RowId row, Text *scratch)
{
    uint32_t size = code_of(page, row).size;
    return size ? cell_count(size) : UNKNOWN_CELL;
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    code_describe_evidence(code_of(page, row).evidence, scratch);
    return cell_text(text_str(scratch));
}

static Cell get_failed_lookups(const Page *page, RowId row, Text *scratch)
{
    return coverage_of(page)->evidence.entry_point_events
               ? cell_count(method_of(page, row)->failed_lookups)
               : UNKNOWN_CELL;
}

static Cell get_thunk(const Page *page, RowId row, Text *scratch)
{
    return cell_flag(code_of(page, row).is_thunk);
}

static Cell get_upgraded(const Page *page, RowId row, Text *scratch)
{
    int64_t time = 0;
    return coverage_upgrade(coverage_of(page), coverage_row_method(page->state, row), &time) ==
                   ANSWER_YES
               ? cell_time(time)
               : UNKNOWN_CELL;
}

static Cell get_base_status(const Page *page, RowId row, Text *scratch)
{
    return status_cell(change_of(page, row)->before, scratch);
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const StatusChange *change = change_of(page, row);
    Cell cell = cell_text(status_change_key(change));
    kind_set_status(change->before, scratch);
    text_add(scratch, " → ");
    kind_set_status(change->after, scratch);
    cell.shown = text_str(scratch);
    cell.tone = change->before & ~change->after & KIND_BIT(CODE_R2R) ? TONE_DOUBT : TONE_PLAIN;
    return cell;
}

static Reason reason_of(const Page *page, RowId row)
{
    const CoverageState *state = page->state;
    return is_version(row) ? (Reason){0}
                           : reason_of_method(&state->images, coverage_row_method(state, row));
}

static Cell get_why(const Page *page, RowId row, Text *scratch)
{
    Reason reason = reason_of(page, row);
    return coverage_why_cell(&reason, scratch);
}

static Cell get_reason(const Page *page, RowId row, Text *scratch)
{
    return cell_text(reason_key(reason_of(page, row).kind));
}

static Cell get_is_guess(const Page *page, RowId row, Text *scratch)
{
    Reason reason = reason_of(page, row);
    return reason.kind ? cell_flag(reason.is_guess) : UNKNOWN_CELL;
}

FIELDS_OF(method_of)

static const Column leading_columns[] = {
    {"name", "Method", get_name, .left = true, .is_name = true,
     .help = "a method that the runtime prepared; it opens into its code versions"},
    {"module", "Assembly", NAME_FIELD(method_of, module), .width = 24, .drop_rank = 4,
     .help = "the assembly that holds it"},
    {"status", "Status", get_status, .width = 15, .audience = FOR_SCRIPTS, .left = true},
    {"self", "Self", get_self, .width = 6,
     .help = "share of the samples in the method's own code, without waits"},
    {"samples", "Samples", get_samples, .width = 8, .drop_rank = 3, .audience = FOR_PEOPLE,
     .help = "Self as a number of samples"},
    {"self_share", "Self", get_self_share, .audience = FOR_SCRIPTS},
    {"ran_as", "Ran as", get_ran_as, .width = 7, .drop_rank = 1, .left = true,
     .help = "the code with most samples; blank when no sample proves that it ran"},
};

static const Column method_columns[] = {
    {"history", "History", get_history, .width = 14, .drop_rank = 2, .left = true,
     .help = "its code versions in order: R2R is precompiled, T0 unoptimised, T1 optimised, and i "
             "instrumented for PGO"},
    {"loaded_ms", "Loaded", get_loaded, .audience = FOR_SCRIPTS, .rising = true},
    {"code_bytes", "Bytes", get_size, .audience = FOR_SCRIPTS},
    {"evidence", "Evidence", get_evidence, .audience = FOR_SCRIPTS, .left = true},
    {"failed_lookups", "Failed", get_failed_lookups, .audience = FOR_SCRIPTS},
    {"r2r_rejected", "Rejected", FIELD(CELL_FLAG, method_of, r2r_rejected),
     .audience = FOR_SCRIPTS},
    {"upgraded_ms", "Upgraded", get_upgraded, .audience = FOR_SCRIPTS, .rising = true},
    {"raw_name", "Raw name", NAME_FIELD(method_of, raw_name), .audience = FOR_SCRIPTS},
    {"async_thunk", "Thunk", get_thunk, .audience = FOR_SCRIPTS},
};

static const Column change_columns[] = {
    {"change", "Before → now", get_change, .width = 19, .left = true,
     .help = "the kinds of code that it had in the baseline, and has now"},
    {"base_status", "Before", get_base_status, .audience = FOR_SCRIPTS, .left = true},
};

static bool would_be_empty(const Coverage *coverage, const char *key)
{
    if (strcmp(key, "ran_as") != 0)
        return coverage->work <= 0 && (strcmp(key, "self") == 0 || strstr(key, "sample"));
    for (size_t i = 0; i < coverage->trace->versions.count; i++)
        if (coverage->versions[i].ran)
            return false;
    return true;
}

void coverage_add_columns(Page *page, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Column column = columns[i];
        if (would_be_empty(coverage_of(page), column.key)) {
            if (column.audience == FOR_PEOPLE)
                continue;
            column.audience = FOR_SCRIPTS;
        }
        page_add_columns(page, &column, 1);
    }
}

static void add_reason_columns(Page *page)
{
    bool is_asked = query_has(&page->query, &OPTION_COVERAGE_STATUS) ||
                    query_has(&page->query, &OPTION_ASSEMBLIES) ||
                    query_is(&page->query, &OPTION_COVERAGE_GROUP, "reason");
    const Column columns[] = {
        {"why", "Why no R2R", get_why, .width = 17, .drop_rank = is_asked ? 0 : 5, .left = true,
         .help =
             "why it got no precompiled code; ? marks a guess, and the detail says what to change"},
        {"reason", "Reason", get_reason, .audience = FOR_SCRIPTS, .left = true},
        {"why_is_guess", "Guess", get_is_guess, .audience = FOR_SCRIPTS},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

void coverage_first_level(const Page *page, RowId parent, RowIds *out)
{
    const CoverageState *state = page->state;
    for (size_t i = 0; parent == ROOT_ROW && i < state->rows.count; i++)
        ARRAY_PUSH(*out, state->rows.items[i]);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    IdList history = {0};
    if (parent != ROOT_ROW)
        coverage_all_code(coverage_of(page), (uint32_t)parent, &history);
    for (size_t i = 0; i < history.count; i++)
        ARRAY_PUSH(*out, coverage_row(ROW_VERSION, history.items[i]));
    ARRAY_FREE(history);
    coverage_first_level(page, parent, out);
}

static bool has_children(const Page *page, RowId row)
{
    return coverage_row_kind(row) == ROW_METHOD && method_of(page, row)->first_version != NO_ID;
}

static const char *coverage_method_identity(const Page *page, RowId row, Text *scratch)
{
    return trace_text(coverage_of(page)->trace, method_of(page, row)->name);
}

static void use_method_rows(Page *page)
{
    static const RowSource rows = {children, coverage_method_identity, .has_children = has_children,
                                   .detail = coverage_method_detail, .open = method_open_row};
    coverage_add_columns(page, leading_columns, COUNT_OF(leading_columns));
    page->rows = &rows;
    page->sort_key = "self";
    page->names_methods = true;
}

void coverage_list_methods(Page *page, CoverageState *state)
{
    use_method_rows(page);
    page_add_columns(page, method_columns, COUNT_OF(method_columns));
    add_reason_columns(page);
    for (size_t i = 0; i < state->kept.count; i++)
        if (coverage_lists_method(page, state->kept.items[i]))
            ARRAY_PUSH(state->rows, coverage_row(ROW_METHOD, state->kept.items[i]));
}

void coverage_list_changes(Page *page, CoverageState *state)
{
    use_method_rows(page);
    page_add_columns(page, change_columns, COUNT_OF(change_columns));
    add_reason_columns(page);
    for (size_t i = 0; i < state->diff.changes.count; i++)
        if (coverage_lists_method(page, state->diff.changes.items[i].method))
            ARRAY_PUSH(state->rows, coverage_row(ROW_CHANGE, i));
    if (state->kept.count && !state->diff.changes.count)
        page->empty = "No method gained or lost R2R, jitted or interpreted code.";
}
