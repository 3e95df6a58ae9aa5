/* What is at the addresses that were asked about: a row for the function, and one for each function
 * that was inlined there. */
#include <string.h>

#include "views/native/state.h"

typedef struct {
    uint64_t asked;
    uint32_t rva, function; /* NO_ID when there is none */
    uint32_t depth;
    SourceFrame frame;
} AddressInfo;

typedef struct {
    NativeStore *store;
    NativeModule *module;
    uint32_t image;
    ARRAY(AddressInfo) answers;
} Answers;

static const Answers *answers_of(const Page *page)
{
    return native_rows(page);
}

static const AddressInfo *answer_of(const Page *page, RowId row)
{
    return &answers_of(page)->answers.items[row];
}

static const NativeFunction *function_of(const Page *page, RowId row)
{
    NativeModule *module = answers_of(page)->module;
    uint32_t function = answer_of(page, row)->function;
    return function == NO_ID ? NULL : module->function(module, function);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const AddressInfo *answer = answer_of(page, row);
    text_printf(scratch, "0x%llx %s", (unsigned long long)answer->asked,
                answer->frame.function ? answer->frame.function : "");
    return text_str(scratch);
}

static Cell get_address(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "0x%llx", (unsigned long long)answer_of(page, row)->asked);
    Cell cell = cell_text(text_str(scratch));
    cell.shown = answer_of(page, row)->depth ? "" : NULL;
    return cell;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const AddressInfo *answer = answer_of(page, row);
    if (!answer->frame.function)
        return (Cell){.shown = "[no function]", .tone = TONE_DOUBT};
    Cell cell = cell_text(answer->frame.function);
    text_repeat(scratch, "› ", (int)MIN(answer->depth, 32U));
    text_add(scratch, answer->frame.function);
    if (!answer->depth)
        text_printf(scratch, "+0x%x", answer->rva - function_of(page, row)->rva);
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_status(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return cell_text(!function                   ? "unresolved"
                     : function->names.count > 1 ? "ambiguous"
                                                 : "resolved");
}

static Cell get_offset(const Page *page, RowId row, Text *scratch)
{
    const NativeFunction *function = function_of(page, row);
    return function ? cell_count(answer_of(page, row)->rva - function->rva) : UNKNOWN_CELL;
}

static Cell get_line(const Page *page, RowId row, Text *scratch)
{
    const SourceFrame *frame = &answer_of(page, row)->frame;
    if (!frame->file.path)
        return BLANK_CELL;
    text_printf(scratch, "%s:%u", slice_file_name(slice_of(frame->file.path)).data, frame->line);
    return (Cell){.type = CELL_COUNT, .number = frame->line, .shown = text_str(scratch)};
}

static Cell get_managed(const Page *page, RowId row, Text *scratch)
{
    const char *name = answer_of(page, row)->frame.function;
    return name ? native_managed_cell(answers_of(page)->store, name, scratch) : UNKNOWN_CELL;
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    const char *name = answer_of(page, row)->frame.function;
    return name ? native_evidence_cell(answers_of(page)->store, name, scratch) : UNKNOWN_CELL;
}

static bool open_row(const Page *page, RowId row, Jump *jump)
{
    return native_open_function(page, answers_of(page)->image, answer_of(page, row)->function,
                                jump);
}

static void look_up(Answers *answers, const NativeImage *image, uint64_t asked,
                    SourceFrames *frames)
{
    uint64_t rva = asked - (asked >= image->base ? image->base : 0);
    AddressInfo answer = {asked, rva < NO_ID ? (uint32_t)rva : NO_ID, .function = NO_ID};
    if (answer.rva != NO_ID)
        answer.function = native_function_at_rva(answers->module, answer.rva);
    if (answer.function == NO_ID) {
        ARRAY_PUSH(answers->answers, answer);
        return;
    }
    answers->module->locate(answers->module, answer.function, answer.rva, frames);
    for (; answer.depth < frames->count; answer.depth++) {
        answer.frame = frames->items[answer.depth];
        ARRAY_PUSH(answers->answers, answer);
    }
}

static bool look_up_all(const Page *page, Answers *answers, const char *list, Error *error)
{
    const NativeCode *native = ((const NativeState *)page->state)->native;
    SourceFrames frames = {0};
    bool ok = true;
    for (size_t len; ok && *list; list += len + (list[len] != 0)) {
        len = strcspn(list, ", \t\r\n");
        uint64_t address = 0;
        ok = !len || native_parse_address((Slice){list, len}, &address) ||
             error_set(error, "--address: '%.*s' is not an address; give it in hex, as in 0x1a20",
                       (int)MIN(len, (size_t)60), list);
        if (ok && len)
            look_up(answers, &native->images.items[answers->image], address, &frames);
    }
    ARRAY_FREE(frames);
    return ok;
}

static void free_rows(void *rows)
{
    ARRAY_FREE(((Answers *)rows)->answers);
}

FIELDS_OF(answer_of)
FIELDS_OF(function_of)

bool native_list_addresses(Page *page, Error *error)
{
    static const RowSource rows = {.identity = identity, .open = open_row};
    static const Column columns[] = {
        {"address", "Address", get_address, .width = 14, .left = true,
         .help = "the address that was asked for"},
        {"name", "Function", get_name, .left = true,
         .help = "the function there and the offset into it; › marks a function inlined there"},
        {"line", "Line", get_line, .width = 22, .drop_rank = 1, .left = true,
         .help = "its source file and line"},
        {"rva", FIELD_AS(native_rva_cell, answer_of, rva)},
        {"status", .get = get_status, .left = true},
        {"inline_depth", FIELD(CELL_COUNT, answer_of, depth)},
        {"offset", .get = get_offset},
        {"size_inferred", FIELD(CELL_FLAG, function_of, size_inferred)},
        {"file", TEXT_FIELD(answer_of, frame.file.path)},
        {"managed", .get = get_managed, .left = true},
        {"managed_evidence", .get = get_evidence, .left = true},
    };
    const NativeCode *native = ((const NativeState *)page->state)->native;
    Answers *answers = native_keep_rows(page, sizeof *answers, free_rows);
    if (!native_choose_image(page, &answers->image, error))
        return false;
    answers->store = native->store;
    answers->module = native_module(native, answers->image);
    const char *list = NULL;
    for (size_t n = 0; (list = query_nth(&page->query, &OPTION_SYMBOLS_ADDRESS, n)); n++)
        if (!look_up_all(page, answers, list, error))
            return false;
    page_add_fact(page, "symbols", cell_text(native_symbol_kind_key(answers->module->kind)));
    lines_add_fact(&page->headline, "Symbols", "%s", answers->module->file);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->row_count = answers_of(page)->answers.count;
    page->lists_all = true;
    page->empty = "No address matches.";
    return true;
}
