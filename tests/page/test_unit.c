#include <math.h>

#include "tests/support/unit.h"
#include "views/page/page.h"

static Cell get_quotient(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_NUMBER, row ? -INFINITY : 1.5);
}

static void an_infinite_figure_is_unknown(void **state)
{
    Page page = {0};
    Text scratch = {0};
    const Column column = {"quotient", "Quotient", .get = get_quotient};
    assert_int_equal(page_cell(&page, &column, 0, &scratch).type, CELL_NUMBER);
    assert_int_equal(page_cell(&page, &column, 1, &scratch).type, UNKNOWN_CELL.type);
    page_add_fact(&page, "quotient", cell_of(CELL_NUMBER, INFINITY));
    assert_int_equal(page.summary.items[0].value.type, UNKNOWN_CELL.type);
    ARRAY_FREE(page.summary);
    text_free(&scratch);
}

typedef struct {
    const char *text;
    NameId name;
    int64_t time;
    struct {
        double shares[2];
    } inner;
    int32_t offset;
    uint32_t line;
    uint64_t bytes;
    bool flag;
} Record;

static const Record *record_of(const Page *page, RowId row)
{
    return row ? NULL : page->state;
}

FIELDS_OF(record_of)

static Cell doubled(const Page *page, RowId row, double number, Text *scratch)
{
    return cell_of(CELL_NUMBER, 2 * number);
}

static void a_field_reads_its_member(void **state)
{
    static const Column columns[] = {
        {"text", TEXT_FIELD(record_of, text)},
        {"name", NAME_FIELD(record_of, name)},
        {"time", TIME_FIELD(record_of, time)},
        {"share", FIELD(CELL_SHARE, record_of, inner.shares[1])},
        {"offset", FIELD(CELL_NUMBER, record_of, offset)},
        {"line", FIELD(CELL_COUNT, record_of, line), .zero_is_unknown = true},
        {"bytes", FIELD(CELL_COUNT, record_of, bytes)},
        {"flag", "Flag", FIELD(CELL_FLAG, record_of, flag)},
        {"twice", FIELD_AS(doubled, record_of, offset)},
    };
    Workspace *workspace = workspace_new();
    Page *page = page_new(NULL, workspace, &(Query){0});
    NameId name = names_intern(workspace->names, slice_of("Main"));
    *(Record *)page_new_state(page, sizeof(Record), NULL) =
        (Record){"hot", name, 2500000, {{0.5, 0.25}}, -7, 0, 5000000000, true};
    page_add_columns(page, columns, COUNT_OF(columns));
    Text scratch = {0};
    Text rows[2] = {0};
    for (RowId row = 0; row < 2; row++) {
        for (size_t i = 0; i < page->columns.count; i++) {
            Cell cell = page_cell(page, &page->columns.items[i], row, &scratch);
            if (cell.type == CELL_UNKNOWN || cell.type == CELL_TEXT)
                cell_show(&cell, &rows[row]);
            else
                cell_add_value(&cell, &rows[row]);
            text_add(&rows[row], "|");
        }
    }
    assert_string_equal(text_str(&rows[0]), "hot|Main|2.5|0.25|-7|-|5000000000|true|-14|");
    assert_string_equal(text_str(&rows[1]), "|||||||||");
    assert_int_equal(page_column(page, "text")->audience, FOR_SCRIPTS);
    assert_int_equal(page_column(page, "flag")->audience, FOR_ALL);
    text_free(&rows[0]);
    text_free(&rows[1]);
    text_free(&scratch);
    page_free(page);
    workspace_free(workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_infinite_figure_is_unknown),
                                       cmocka_unit_test(a_field_reads_its_member)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
