#include "views/method/options.h"

const Option OPTION_METHOD = {"method", VALUE_TEXT, "PAT",
                              "the method, instead of the first argument", .drills = true};

bool method_jump(Jump *jump, const char *name)
{
    char *copy = xstrdup(name); /* it may be the value that is replaced */
    jump_to(jump, METHOD_COMMAND, NULL);
    query_set(&jump->query, &OPTION_METHOD, copy);
    free(copy);
    return true;
}

bool method_open_row(const Page *page, RowId row, Jump *jump)
{
    Text scratch = {0};
    method_jump(jump, page_identity(page, row, &scratch));
    text_free(&scratch);
    return true;
}
