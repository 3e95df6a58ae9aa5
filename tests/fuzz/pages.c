/* Puts a workspace through the views and the writers, and checks what holds for any input. */
#include <cjson/cJSON.h>
#include <string.h>
#include <wchar.h>

#include "tests/fuzz/fuzz.h"
#include "views/cost/options.h"
#include "views/registry.h"

enum { MOST_OPTIONS = 3, MOST_JUMPS = 2 };

static void check_output(const Writer *writer, const char *text, size_t size)
{
    if (strcmp(writer->name, "pprof") == 0)
        return;
    mbstate_t shift = {0};
    for (size_t at = 0, len = 1; at < size; at += len) {
        wchar_t code = (unsigned char)text[at];
        len = code < 0x80 ? 1 : mbrtowc(&code, text + at, size - at, &shift);
        require(len <= 4, "output is UTF-8");
        require(code == '\n' || (code >= ' ' && (code < 0x7F || code >= 0xA0)),
                "output holds no control character");
    }
    if (strcmp(writer->name, "json") == 0 || strcmp(writer->name, "speedscope") == 0) {
        cJSON *document = cJSON_ParseWithOpts(text, NULL, true);
        require(document != NULL, "JSON output is JSON");
        cJSON_Delete(document);
    }
}

static char *choose_word(const char *choices, uint64_t *state)
{
    size_t count = 1;
    for (const char *at = choices; *at; at++)
        count += *at == '|';
    for (size_t skipped = choose(state, count); skipped; skipped--)
        choices += strcspn(choices, "|") + 1;
    return xstrndup(choices, strcspn(choices, "|"));
}

static void write_page(const Page *page, uint64_t *state)
{
    bool has_stacks = page->call_tree && page->inputs.count < 2;
    char *name = choose_word(has_stacks ? WRITER_CHOICES : "text|json|csv|md", state);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    require(out != NULL, "there is memory for the output");
    writer_write(writer_named(name), page, out);
    fclose(out);
    check_output(writer_named(name), text, size);
    free(text);
    free(name);
}

/* As Enter or one of the pane's keys would. */
static bool press_a_key(const Page *page, Jump *jump, uint64_t *state)
{
    Outline outline = outline_build(page, 0, 1, NULL);
    size_t rows = outline.rows.count;
    RowId row = rows ? outline.rows.items[choose(state, rows)].id : ROOT_ROW;
    outline_free(&outline);
    size_t keys = 0;
    while (page->view->keys && page->view->keys[keys].meaning)
        keys++;
    const ViewKey *key = keys ? &page->view->keys[choose(state, keys)] : NULL;
    if (!key || key->kind != KEY_ACTS)
        return rows && page->rows->open && page->rows->open(page, row, jump);
    Text message = {0};
    bool changed = view_key_act(key, page, row, jump, &message);
    text_free(&message);
    return changed;
}

/* The other gates are limits for one input, whatever it is shown beside. */
static bool judges_baseline(const Page *page)
{
    static const char *const comparing[] = {"bench.", "explain.", "pgo.min-overlap"};
    for (const Verdict *at = page->verdicts.items; at < ARRAY_END(page->verdicts); at++)
        for (size_t i = 0; i < COUNT_OF(comparing); i++)
            if (slice_starts(slice_of(at->id), comparing[i]))
                return true;
    return false;
}

static void check_verdicts(const Page *page)
{
    /* A cost gate may pass on a range that ends before the cut. */
    if (strcmp(page->view->command, "cost") == 0 &&
        (query_has(&page->query, &OPTION_TO) || query_has(&page->query, &OPTION_INTERVAL)))
        return;
    bool is_cut = false;
    for (const PageInput *at = page->inputs.items; at < ARRAY_END(page->inputs); at++)
        is_cut |= at->input->quality.truncated && (!at->as_base || judges_baseline(page));
    if (is_cut && verdicts_status(&page->verdicts) == STATUS_PASS) {
        output_write_verdicts(page, stderr);
        require(false, "a cut input passes no gate");
    }
}

void exercise_page(const Workspace *workspace, const Query *start, uint64_t *state)
{
    Query query = query_copy(start);
    bool goes_on = true;
    for (int jumps = 0; goes_on && jumps <= MOST_JUMPS; jumps++) {
        Error error = {""};
        Page *page = registry_build(workspace, &query, &error);
        require(page || error.message[0], "a refusal gives its reason");
        goes_on = page && !page->lacks_input;
        if (goes_on) {
            check_verdicts(page);
            write_page(page, state);
            Jump jump = {.query = query};
            goes_on = press_a_key(page, &jump, state);
            query = jump.query;
        }
        page_free(page);
    }
    query_free(&query);
}

static void set_an_option(Query *query, const View *view, uint64_t *state)
{
    static const char *const values[] = {
        [VALUE_NONE] = "",      [VALUE_TEXT] = "*|*|a|1", [VALUE_WHOLE] = "0|1|2|9",
        [VALUE_NUMBER] = "0|9", [VALUE_PERCENT] = "0|50", [VALUE_TIME] = "1ms|20ms|1s"};
    size_t count = 0;
    while (view_nth_option(view, count))
        count++;
    const Option *option = view_nth_option(view, choose(state, count));
    char *value =
        choose_word(option->kind == VALUE_CHOICE ? option->choices : values[option->kind], state);
    Error unused;
    if (option != &OPTION_SORT && option_check(option, value, &unused))
        query_set(query, option, value);
    free(value);
}

static void exercise_measures(const Workspace *workspace, Query *query, uint64_t *state)
{
    const Trace *trace = workspace->inputs.count ? workspace->inputs.items[0]->trace : NULL;
    if (choose(state, 2))
        query_set(query, &OPTION_COST_GROUP, "label");
    for (const Measure *at = trace ? trace->ranked : NULL;
         at && (at = trace_next_measure(trace, at));) {
        query_set(query, &OPTION_COST_MEASURE, measure_key(at));
        exercise_page(workspace, query, state);
    }
}

void exercise_views(const Workspace *workspace, const Query *given, uint64_t *state)
{
    for (const View *const *view = views; *view; view++) {
        Query query = query_copy(given);
        query.command = (*view)->command;
        query_set(&query, &OPTION_DETAIL, "");
        for (size_t left = choose(state, MOST_OPTIONS + 1); left; left--)
            set_an_option(&query, *view, state);
        exercise_page(workspace, &query, state);
        if (view_option(*view, OPTION_COST_MEASURE.name))
            exercise_measures(workspace, &query, state);
        query_free(&query);
    }
}
