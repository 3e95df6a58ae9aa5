#include "views/study/draft.h"

#include <string.h>

#include "views/output/output.h"
#include "views/page/inputs.h"
#include "views/pgo/view.h"
#include "views/registry.h"
#include "views/study/gates.h"
#include "views/study/view.h"

typedef struct {
    const Draft *draft;
    Text *out;
    Arena arena;
    Error *error;
    bool failed;
    size_t gate_count;
} Drafting;

static const char *relative(Drafting *drafting, const char *path)
{
    const Draft *draft = drafting->draft;
    const char *found =
        drafting->failed ? NULL : draft->relative(draft->context, path, drafting->error);
    drafting->failed = !found;
    return found ? found : "";
}

/* Its name starts with the path that it was opened by. */
static const char *name_in_study(Drafting *drafting, const char *given)
{
    const Workspace *workspace = drafting->draft->workspace;
    Error unused;
    const Input *input = input_named(workspace, given, &unused);
    for (size_t i = 0; input && i < workspace->arguments.count; i++) {
        Slice path = slice_of(workspace->arguments.items[i].path);
        path.len -= slice_ends(path, "/");
        if (strncmp(input->name, path.data, path.len) == 0 && strchr("/:", input->name[path.len]))
            return arena_printf(&drafting->arena, "%s%s", relative(drafting, path.data),
                                input->name + path.len);
    }
    return given;
}

static const char *value_in_study(Drafting *drafting, const Option *option, const char *value)
{
    const char *equals = strrchr(value, '=');
    if (gate_option_takes_path(option))
        return relative(drafting, value);
    if (strcmp(option->value_name, "INPUT") == 0)
        return name_in_study(drafting, value);
    if (!slice_starts(slice_of(option->value_name), "[INPUT=]") || !equals)
        return value;
    const char *input = arena_copy(&drafting->arena, value, (size_t)(equals - value));
    return arena_printf(&drafting->arena, "%s%s", name_in_study(drafting, input), equals);
}

static void add_member(Text *out, const char *key, const char *text)
{
    text_printf(out, ",\n      \"%s\": ", key);
    json_add_string(out, slice_of(text));
}

static void add_option(Drafting *drafting, const Query *query, const Option *option)
{
    Text *out = drafting->out;
    text_printf(out, ",\n      \"%s\": ", option->name);
    if (option->kind == VALUE_NONE) {
        text_add(out, "true");
        return;
    }
    bool is_list = query_nth(query, option, 1) != NULL;
    const char *value = NULL;
    for (size_t n = 0; (value = query_nth(query, option, n)); n++) {
        text_add(out, n ? ", " : is_list ? "[" : "");
        json_add_string(out, slice_of(value_in_study(drafting, option, value)));
    }
    text_add(out, is_list ? "]" : "");
}

static void add_paths(Drafting *drafting, const char *key, bool of_base)
{
    const Workspace *workspace = drafting->draft->workspace;
    size_t count = 0;
    for (size_t i = 0; i < workspace->arguments.count; i++) {
        if (workspace->arguments.items[i].is_base != of_base)
            continue;
        if (count++)
            text_add(drafting->out, ", ");
        else
            text_printf(drafting->out, ",\n      \"%s\": [", key);
        json_add_string(drafting->out,
                        slice_of(relative(drafting, workspace->arguments.items[i].path)));
    }
    text_add(drafting->out, count ? "]" : "");
}

static void add_symbol_places(Drafting *drafting)
{
    const Workspace *workspace = drafting->draft->workspace;
    for (size_t i = 0; i < workspace->symbol_places.count; i++) {
        text_add(drafting->out, i ? ", " : ",\n      \"symbols\": [");
        json_add_string(drafting->out,
                        slice_of(relative(drafting, workspace->symbol_places.items[i])));
    }
    text_add(drafting->out, workspace->symbol_places.count ? "]" : "");
}

static const Cell *fact_named(const Page *page, const char *key)
{
    for (size_t i = 0; i < page->summary.count; i++)
        if (strcmp(page->summary.items[i].key, key) == 0 && page->summary.items[i].value.type)
            return &page->summary.items[i].value;
    return NULL;
}

/* A study asks neither git nor the clock, so it records the dates that they gave. A commit's date
 * is only the latest that a profile can have, and is not recorded as its own. */
static void record_dates(const Page *page, Query *query)
{
    const Cell *built = fact_named(page, "build_date");
    const Cell *collected = fact_named(page, "collected");
    const Cell *is_bound = fact_named(page, "age_is_lower_bound");
    if (built)
        query_set(query, &OPTION_BUILD_DATE, built->text);
    for (size_t i = query->settings.count; i-- > 0;) {
        const Setting *setting = &query->settings.items[i];
        bool is_now =
            setting->option == &OPTION_COLLECTED &&
            (strcmp(setting->value, "now") == 0 || slice_ends(slice_of(setting->value), "=now"));
        if (is_now || !study_allows(setting->option))
            query_remove(query, i);
    }
    if (collected && is_bound && is_bound->number == 0 && !query_has(query, &OPTION_COLLECTED))
        query_set(query, &OPTION_COLLECTED, collected->text);
}

static const char *default_hypothesis(Drafting *drafting, const Page *page)
{
    Text text = {0};
    for (size_t i = 0; i < page->verdicts.count; i++)
        text_printf(&text, "%s%s", i ? " and " : "", page->verdicts.items[i].id);
    const char *hypothesis =
        text.len ? arena_printf(&drafting->arena, "The evidence passes %s.", text_str(&text))
                 : arena_printf(&drafting->arena, "None stated: this keeps the %s pane as it was.",
                                page->view->title);
    text_free(&text);
    return hypothesis;
}

static void add_gate(Drafting *drafting, const Page *page, const char *hypothesis)
{
    Text *out = drafting->out;
    Query query = query_copy(&page->query);
    record_dates(page, &query);
    text_printf(out, "%s\n    {\n      \"name\": \"%s\"", drafting->gate_count++ ? "," : "",
                page->view->command);
    add_member(out, "command", page->view->command);
    add_member(out, "hypothesis", *hypothesis ? hypothesis : default_hypothesis(drafting, page));
    add_paths(drafting, "inputs", false);
    add_paths(drafting, "base", true);
    add_symbol_places(drafting);
    for (size_t n = 0; view_nth_option(page->view, n); n++)
        if (query_has(&query, view_nth_option(page->view, n)))
            add_option(drafting, &query, view_nth_option(page->view, n));
    text_add(out, "\n    }");
    query_free(&query);
}

static void add_gates(Drafting *drafting, bool of_every_pane)
{
    const Draft *draft = drafting->draft;
    bool from_overview = registry_view(draft->query->command) == views[0];
    for (const View *const *view = views + 1; *view && !drafting->failed; view++) {
        bool in_view = registry_view(draft->query->command) == *view;
        if (*view == &study_view || !(in_view || (*view)->feeds_overview))
            continue;
        Query query = query_copy(draft->query);
        query.command = (*view)->command;
        Error cause;
        Page *page = view_build(*view, draft->workspace, &query, &cause);
        if (!page && (in_view || query_has_gate(&query)))
            drafting->failed = !error_set(drafting->error, "%s", cause.message);
        if (page && !page->lacks_input && (in_view || page->verdicts.count || of_every_pane))
            add_gate(drafting, page, in_view || from_overview ? draft->hypothesis : "");
        page_free(page);
        query_free(&query);
    }
}

bool study_draft(const Draft *draft, Text *out, Error *error)
{
    Drafting drafting = {draft, out, .error = error};
    text_printf(out, "{\n  \"" STUDY_KEY "\": %d,\n  \"gates\": [", STUDY_VERSION);
    add_gates(&drafting, false);
    if (!drafting.gate_count)
        add_gates(&drafting, true);
    text_add(out, "\n  ]\n}\n");
    arena_free(&drafting.arena);
    return !drafting.failed &&
           (drafting.gate_count || error_set(error, "No pane has anything to save; open a file."));
}
