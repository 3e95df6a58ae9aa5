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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_infinite_figure_is_unknown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
