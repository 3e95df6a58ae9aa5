#include <math.h>

#include "model/core/number.h"
#include "model/core/unicode.h"
#include "views/output/output.h"
#include "views/page/view.h"

enum { SCHEMA_VERSION = 1 };

void json_add_string(Text *out, Slice text)
{
    text_add_char(out, '"');
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && text.data[plain] >= ' ' && text.data[plain] <= '~' &&
               text.data[plain] != '"' && text.data[plain] != '\\')
            plain++;
        text_append(out, text.data, plain);
        text = slice_from(text, plain);
        if (!text.len)
            break;
        uint32_t code = utf8_next(&text);
        if (code == '"' || code == '\\')
            text_printf(out, "\\%c", (char)code);
        else if (unicode_is_control(code))
            text_printf(out, "\\u%04x", code);
        else
            utf8_add(out, code);
    }
    text_add_char(out, '"');
}

static void add_key(Text *out, const char *key)
{
    text_add(out, slice_ends(text_slice(out), "{") ? "" : ", ");
    json_add_string(out, slice_of(key));
    text_add(out, ": ");
}

static void add_member(Text *out, const char *key, Cell value)
{
    add_key(out, key);
    if (value.type == CELL_UNKNOWN)
        text_add(out, "null");
    else if (value.type == CELL_TEXT)
        json_add_string(out, slice_of(value.text));
    else
        cell_add_value(&value, out);
}

static void add_input(const Outline *outline, size_t index, Text *out)
{
    const PageInput *shown = &outline->page->inputs.items[index];
    const Input *input = shown->input;
    const Trace *trace = input->trace;
    bool has_events = trace && (trace->event_kinds.count || trace->event_reader);
    add_member(out, "path", cell_text(input->path));
    add_member(out, "member", cell_text(input->member));
    add_member(out, "format", cell_text(input->format));
    add_member(out, "side", cell_text(shown->as_base ? "base" : "subject"));
    add_member(out, "bytes", cell_count(input->bytes));
    add_member(out, "events", has_events ? cell_count(trace->event_count) : UNKNOWN_CELL);
    add_member(out, "samples",
               trace ? cell_of(CELL_COUNT, measure_sample_count(trace->ranked)) : UNKNOWN_CELL);
    add_member(out, "lost_events",
               has_events || input->quality.lost_events ? cell_count(input->quality.lost_events)
                                                        : UNKNOWN_CELL);
    add_member(out, "truncated", cell_flag(input->quality.truncated));
}

static void add_detail(const Page *page, RowId row, Text *scratch, Text *out)
{
    Lines detail = {0};
    output_row_detail(page, row, FOR_SCRIPTS, &detail);
    for (size_t i = 0; i < detail.lines.count; i++) {
        text_add(out, i ? ", " : ", \"detail\": [");
        text_clear(scratch);
        lines_text(&detail, i, scratch);
        json_add_string(out, text_slice(scratch));
    }
    text_add(out, detail.lines.count ? "]" : "");
    lines_free(&detail);
}

static void add_value(Text *out, const EventField *field)
{
    bool is_list = field->kind == EVENT_VALUE_LIST;
    if (is_list || field->kind == EVENT_VALUE_OBJECT) {
        text_add(out, is_list ? "[" : "{");
        for (size_t i = 0; i < field->part_count; i++) {
            if (is_list)
                text_add(out, i ? ", " : "");
            else
                add_key(out, field->parts[i].name);
            add_value(out, &field->parts[i]);
        }
        text_add(out, is_list ? "]" : "}");
    } else if (field->kind == EVENT_VALUE_TEXT) {
        json_add_string(out, slice_of(field->value));
    } else if (!isfinite(field->number)) {
        text_add(out, "null");
    } else {
        /* The text keeps every digit of a 64-bit integer. */
        text_add(out, slice_starts(slice_of(field->value), "0x") ? show_exact(field->number).text
                                                                 : field->value);
    }
}

static void add_values(const Page *page, RowId row, Text *out)
{
    Arena arena = {0};
    EventFields fields = {0};
    page->rows->values(page, row, &arena, &fields);
    add_key(out, "values");
    add_value(out, &(EventField){.kind = EVENT_VALUE_OBJECT,
                                 .parts = fields.items,
                                 .part_count = fields.count});
    add_key(out, "enums");
    text_add(out, "{");
    for (size_t i = 0; i < fields.count; i++)
        if (fields.items[i].meaning)
            add_member(out, fields.items[i].name, cell_text(fields.items[i].meaning));
    text_add(out, "}");
    ARRAY_FREE(fields);
    arena_free(&arena);
}

static void add_row(const Outline *outline, size_t index, Text *out)
{
    const Page *page = outline->page;
    const OutlineRow *row = &outline->rows.items[index];
    Text scratch = {0};
    if (output_is_nested(outline))
        add_member(out, "depth", cell_count(row->depth));
    for (size_t i = 0; i < page->columns.count; i++)
        if (page->columns.items[i].audience != FOR_PEOPLE)
            add_member(out, page->columns.items[i].key,
                       page_cell(page, &page->columns.items[i], row->id, &scratch));
    if (page->rows->values)
        add_values(page, row->id, out);
    add_detail(page, row->id, &scratch, out);
    text_free(&scratch);
}

static void add_verdict(const Outline *outline, size_t index, Text *out)
{
    const Verdict *verdict = &outline->page->verdicts.items[index];
    add_member(out, "id", cell_text(verdict->id));
    add_member(out, "status", cell_text(status_name(verdict->status)));
    add_member(out, "reason", cell_text(verdict->reason));
}

static void add_warning(const Outline *outline, size_t index, Text *out)
{
    add_member(out, "id", cell_text(outline->page->warnings.items[index].id));
    add_member(out, "text", cell_text(outline->page->warnings.items[index].text));
}

/* One object a line, so that grep and diff are of use too. */
static void write_list(const Outline *outline, const char *key, size_t count,
                       void (*add)(const Outline *, size_t, Text *), FILE *out)
{
    Text line = {0};
    fprintf(out, ",\n \"%s\": [", key);
    for (size_t i = 0; i < count && !ferror(out); i++) {
        text_clear(&line);
        text_add(&line, i ? ",\n  {" : "\n  {");
        add(outline, i, &line);
        text_add_char(&line, '}');
        fputs(text_str(&line), out);
    }
    fputs(count ? "\n ]" : "]", out);
    text_free(&line);
}

void json_write(const Outline *outline, FILE *out)
{
    const Page *page = outline->page;
    fprintf(out, "{\"schema\": %d, \"command\": \"%s\", \"status\": \"%s\"", SCHEMA_VERSION,
            page->view->command, status_name(verdicts_status(&page->verdicts)));
    write_list(outline, "inputs", page->inputs.count, add_input, out);
    Text summary = {0};
    text_add(&summary, ",\n \"summary\": {");
    for (size_t i = 0; i < page->summary.count; i++)
        add_member(&summary, page->summary.items[i].key, page->summary.items[i].value);
    fprintf(out, "%s}", text_str(&summary));
    text_free(&summary);
    write_list(outline, "rows", outline->rows.count, add_row, out);
    write_list(outline, "verdicts", page->verdicts.count, add_verdict, out);
    write_list(outline, "warnings", page->warnings.count, add_warning, out);
    fputs("}\n", out);
}
