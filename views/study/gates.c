#include "views/study/gates.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/suggest.h"
#include "model/study/attribution.h"
#include "views/page/outline.h"
#include "views/subjects.h"

static const View *const gate_views[] = {SUBJECT_VIEWS, NULL};

bool study_allows(const Option *option)
{
    return option != &OPTION_GIT && option != &OPTION_PIN;
}

bool gate_option_takes_path(const Option *option)
{
    const char *form = option->value_name ? option->value_name : "";
    return strcmp(form, "DIR") == 0 || strcmp(form, "FILE") == 0 || strcmp(form, "PATH") == 0;
}

static const View *view_of_gate(const StudyGate *gate)
{
    return gate->cells ? &cost_view : view_among(gate_views, gate->command);
}

static bool refuse_command(const char *command, Error *error)
{
    Suggestion suggestion = suggestion_for(command);
    Text all = {0};
    suggestion_consider(&suggestion, ATTRIBUTION_COMMAND);
    text_add(&all, ATTRIBUTION_COMMAND);
    for (const View *const *view = gate_views; *view; view++) {
        suggestion_consider(&suggestion, (*view)->command);
        text_printf(&all, ", %s", (*view)->command);
    }
    if (suggestion.best)
        error_set(error, "unknown command \"%.80s\"; did you mean \"%s\"?", command,
                  suggestion.best);
    else
        error_set(error, "a gate cannot be \"%.80s\"; use one of: %s", command, text_str(&all));
    text_free(&all);
    return false;
}

static bool refuse_key(const StudyGate *gate, const char *key, Error *error)
{
    const View *own = view_of_gate(gate);
    Suggestion suggestion = suggestion_for(key + strspn(key, "-"));
    for (const char *const *known = study_gate_keys; *known; known++)
        suggestion_consider(&suggestion, *known);
    for (const char *const *known = study_attribution_keys; gate->cells && *known; known++)
        suggestion_consider(&suggestion, *known);
    for (size_t n = 0; view_nth_option(own, n); n++)
        suggestion_consider(&suggestion, view_nth_option(own, n)->name);
    for (const View *const *view = gate_views; *view; view++)
        if (view_option(*view, key))
            return error_set(error, "\"%s\" is a key of a \"%s\" gate, not of \"%s\"", key,
                             (*view)->command, gate->command);
    if (suggestion.best)
        return error_set(error, "unknown key \"%.80s\"; did you mean \"%s\"?", key,
                         suggestion.best);
    return error_set(error, "unknown key \"%.80s\"; `clrlens %s --help` lists the options", key,
                     own->command);
}

static bool check_value(const Option *option, const StudySetting *setting, Error *error)
{
    const char *key = setting->key;
    bool is_flag = setting->form == WRITTEN_AS_TRUE || setting->form == WRITTEN_AS_FALSE;
    double number = 0;
    if (option->kind == VALUE_NONE)
        return is_flag || error_set(error, "\"%s\" takes true or false", key);
    if (is_flag || !setting->value)
        return error_set(error, "\"%s\" takes a %s, in quotes", key, option->value_name);
    if (option->kind == VALUE_PERCENT && setting->form == WRITTEN_AS_NUMBER &&
        parse_decimal(setting->value, &number) && number > 0 && number < 1)
        return error_set(error, "\"%s\": %g could mean \"%g%%\" or \"%g%%\"; write one of them",
                         key, number, number, 100 * number);
    if (strstr(option->value_name, "DATE") &&
        (strcmp(setting->value, "now") == 0 || slice_ends(slice_of(setting->value), "=now")))
        return error_set(error,
                         "\"%s\": \"now\" would change the verdict from day to day; write "
                         "the date",
                         key);
    Arena arena = {0};
    const char *tidy = NULL;
    /* A bare fraction in quotes leaves its gate undecided, so that stored studies still open. */
    bool ok =
        (!option_check_fraction(option, setting->value, error) ||
         option_check(option, setting->value, error)) &&
        (!gate_option_takes_path(option) || study_tidy_path(setting->value, &arena, &tidy, error));
    arena_free(&arena);
    return ok;
}

static bool check_settings(const StudyGate *gate, StudySettings settings, Error *error)
{
    for (size_t i = 0; i < settings.count; i++) {
        const StudySetting *setting = &settings.items[i];
        const Option *option = view_option(view_of_gate(gate), setting->key);
        if (!option)
            return refuse_key(gate, setting->key, error);
        if (!study_allows(option))
            return error_set(error,
                             "\"%s\" would run git, and a study runs nothing; record the dates as "
                             "\"collected\" and \"build-date\"",
                             setting->key);
        if (i && !option->repeats && strcmp(setting[-1].key, setting->key) == 0)
            return error_set(error, "\"%s\" takes one value, not a list", setting->key);
        if (!check_value(option, setting, error))
            return false;
    }
    if (study_setting(settings, "max-age") && !study_setting(settings, OPTION_BUILD_DATE.name))
        return error_set(error, "\"max-age\" needs the date of the build that uses the profile; "
                                "add \"build-date\", such as \"2025-11-04\"");
    return !gate->cells || study_setting(settings, OPTION_CENTER.name) ||
           error_set(error, "\"center\" is missing; name the method or the symbol to judge");
}

static size_t settings_count(const StudyGate *gate)
{
    return gate->cells ? gate->cell_count : 1;
}

static StudySettings nth_settings(const StudyGate *gate, size_t n)
{
    return gate->cells ? gate->cells[n].settings : gate->settings;
}

bool study_check_gates(const Study *study, Error *error)
{
    for (size_t i = 0; i < study->gates.count; i++) {
        const StudyGate *gate = &study->gates.items[i];
        bool ok = view_of_gate(gate) || refuse_command(gate->command, error);
        for (size_t n = 0; ok && n < settings_count(gate); n++)
            ok = check_settings(gate, nth_settings(gate, n), error);
        if (!ok)
            return error_at(error, gate->name);
    }
    return true;
}

static const char *tidy_value(const StudySetting *setting, Arena *arena)
{
    const char *tidy = NULL;
    Error unused;
    study_tidy_path(setting->value, arena, &tidy, &unused);
    return tidy;
}

void study_option_paths(const Study *study, Arena *arena, Paths *out)
{
    for (size_t i = 0; i < study->gates.count; i++) {
        const StudyGate *gate = &study->gates.items[i];
        for (size_t n = 0; n < settings_count(gate); n++) {
            StudySettings settings = nth_settings(gate, n);
            for (size_t at = 0; at < settings.count; at++)
                if (gate_option_takes_path(view_option(view_of_gate(gate), settings.items[at].key)))
                    ARRAY_PUSH(*out, tidy_value(&settings.items[at], arena));
        }
    }
}

void study_named_paths(const Study *study, Arena *arena, Paths *out)
{
    for (size_t i = 0; i < study->attachments.count; i++)
        ARRAY_PUSH(*out, study->attachments.items[i]);
    for (size_t i = 0; i < study->inputs.count; i++) {
        const StudyInput *input = &study->inputs.items[i];
        ARRAY_PUSH(*out, input->path);
        if (input->build.path)
            ARRAY_PUSH(*out, input->build.path);
        for (size_t n = 0; n < input->symbols.count; n++)
            ARRAY_PUSH(*out, input->symbols.items[n]);
    }
    study_option_paths(study, arena, out);
}

Query gate_query(const Study *study, const StudyGate *gate, const StudyCell *cell)
{
    const View *view = view_of_gate(gate);
    StudySettings settings = cell ? cell->settings : gate->settings;
    Query query = {.command = view->command};
    Arena arena = {0};
    for (size_t i = 0; i < settings.count; i++) {
        const StudySetting *setting = &settings.items[i];
        const Option *option = view_option(view, setting->key);
        if (setting->form == WRITTEN_AS_FALSE ||
            (gate->scoped_by_input && option_is_among(option, scope_options)))
            continue;
        query_set(&query, option,
                  option->kind == VALUE_NONE ? ""
                  : gate_option_takes_path(option)
                      ? study_resolve(study, tidy_value(setting, &arena), &arena)
                      : setting->value);
    }
    arena_free(&arena);
    return query;
}

static void add_copies(Workspace *narrow, InputSpan inputs, bool as_base, Arena *arena)
{
    for (size_t i = 0; i < inputs.count; i++) {
        Input *copy = arena_alloc(arena, sizeof *copy);
        *copy = *inputs.items[i];
        copy->name = copy->lender ? copy->lender->name : copy->name;
        copy->is_base = as_base;
        narrow->inputs.items[narrow->inputs.count++] = copy;
    }
}

/* The page of a query on these inputs alone. The arena must outlive it. NULL on failure. */
static Page *study_page(const Workspace *workspace, const Query *query, InputRefs inputs,
                        InputRefs base, Arena *arena, Error *error)
{
    InputSpan subjects = study_loaded(workspace, inputs, arena);
    InputSpan baselines = study_loaded(workspace, base, arena);
    Workspace *narrow = arena_alloc(arena, sizeof *narrow);
    *narrow = *workspace;
    narrow->study = NULL;
    narrow->arguments.count = narrow->inputs.count = narrow->notes.count = narrow->git.count = 0;
    narrow->inputs.items = arena_alloc(arena, (subjects.count + baselines.count) * sizeof(Input *));
    add_copies(narrow, subjects, false, arena);
    add_copies(narrow, baselines, true, arena);
    return view_build(view_among(gate_views, query->command), narrow, query, error);
}

static void doubt_fractions(Page *page)
{
    for (size_t i = 0; i < page->query.settings.count; i++) {
        const Setting *setting = &page->query.settings.items[i];
        Error doubt;
        if (!option_check_fraction(setting->option, setting->value, &doubt))
            verdicts_withhold_passes(&page->verdicts, arena_strdup(&page->arena, doubt.message));
    }
}

Page *gate_page(const Workspace *workspace, const StudyGate *gate, const StudyCell *cell,
                Arena *arena, Error *error)
{
    Query query = gate_query(workspace->study, gate, cell);
    Page *page = study_page(workspace, &query, cell ? cell->replicates : gate->inputs, gate->base,
                            arena, error);
    query_free(&query);
    if (page)
        doubt_fractions(page);
    bool ok = page && (!page->lacks_input || error_set(error, "%s", page->empty)) &&
              outline_check_sort(page, error);
    if (ok)
        return page;
    page_free(page);
    return NULL;
}

void gate_choose_inputs(Query *query, const Workspace *workspace, InputRefs inputs, InputRefs base)
{
    Arena arena = {0};
    for (int as_base = 0; as_base < 2; as_base++) {
        const Option *option = as_base ? &OPTION_BASELINE : &OPTION_SUBJECT;
        InputSpan side = study_loaded(workspace, as_base ? base : inputs, &arena);
        for (size_t i = 0, count = query_has(query, option) ? 0 : side.count; i < count; i++)
            query_set(query, option, side.items[i]->name);
    }
    arena_free(&arena);
}

const char *study_cell_label(const StudyCell *cell, Arena *arena)
{
    Text text = {0};
    for (size_t i = 0; i < cell->factors.count; i++)
        text_printf(&text, "%s%s=%s", i ? ", " : "", cell->factors.items[i].key,
                    cell->factors.items[i].value);
    const char *label = arena_strdup(arena, text_str(&text));
    text_free(&text);
    return label;
}
