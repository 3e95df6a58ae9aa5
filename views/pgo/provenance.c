/* What is known about where each profile came from, and how it is known. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "views/pgo/state.h"

static const char *after_input(const char *value)
{
    const char *equals = strrchr(value, '=');
    return equals ? equals + 1 : value;
}

/* Of a value in the form [INPUT=]VALUE. It stays NULL when none is named. */
static bool find_named_input(const Page *page, const char *value, const Input **input, Error *error)
{
    if (after_input(value) == value)
        return true;
    char *name = xstrndup(value, (size_t)(after_input(value) - value) - 1);
    *input = input_named(page->workspace, name, error);
    free(name);
    return *input != NULL;
}

static bool parse_date(const char *text, int64_t *moment)
{
    *moment = (int64_t)time(NULL);
    return strcmp(text, "now") == 0 || provenance_parse_moment(text, moment);
}

bool pgo_check_dates(const Page *page, Error *error)
{
    const Query *query = &page->query;
    for (size_t i = 0; i < query->settings.count; i++) {
        const Option *option = query->settings.items[i].option;
        const char *value = query->settings.items[i].value;
        const Input *input = NULL;
        int64_t moment = 0;
        bool names_input = option == &OPTION_COLLECTED || option == &OPTION_COLLECTED_BUILD;
        if (names_input && !find_named_input(page, value, &input, error))
            return false;
        if ((option == &OPTION_COLLECTED || option == &OPTION_BUILD_DATE) &&
            !parse_date(names_input ? after_input(value) : value, &moment))
            return error_set(error,
                             "--%s takes a date such as 2025-11-04 or 2025-11-04T09:30:00Z, not "
                             "'%.200s'",
                             option->name, value);
    }
    bool has_profile = false;
    for (size_t i = 0; i < page->workspace->inputs.count; i++)
        has_profile |= input_has_profile(page->workspace->inputs.items[i]) &&
                       !page->workspace->inputs.items[i]->is_base;
    if (query_has(query, &OPTION_PIN)
            ? !pgo_git_facts(page, NULL)
            : query_has(query, &OPTION_GIT) && has_profile && !page->workspace->git.count)
        return error_set(
            error, "--git and --pin work only at start-up; start clrlens again with the option");
    return true;
}

/* The last that names the input, or that names none if the input is the subject. */
static const char *option_for(const Page *page, const Option *option, const Input *input,
                              bool is_subject)
{
    const char *found = NULL;
    const char *value = NULL;
    for (size_t n = 0; (value = query_nth(&page->query, option, n)); n++) {
        const Input *named = NULL;
        Error unused;
        if (find_named_input(page, value, &named, &unused) && (named ? named == input : is_subject))
            found = after_input(value);
    }
    return found;
}

const GitFacts *pgo_git_facts(const Page *page, const Input *input)
{
    const GitFactsList *list = &page->workspace->git;
    for (size_t i = 0;
         query_has(&page->query, input ? &OPTION_GIT : &OPTION_PIN) && i < list->count; i++) {
        const char *path = list->items[i].path;
        if (input ? path && strcmp(path, input->path) == 0 : !path)
            return &list->items[i];
    }
    return NULL;
}

/* 1.2 is not in 1.2.3, 11.2 or 1.2-beta.4, but it is in name.1.2.mibc. */
bool pgo_path_has_version(const Input *input, const char *version)
{
    for (const char *at = input->name; (at = strstr(at, version)); at++) {
        const unsigned char *start = (const unsigned char *)at;
        const unsigned char *end = start + strlen(version);
        size_t before = (size_t)(at - input->name);
        bool continues_number = before && (isdigit(start[-1]) ||
                                           (start[-1] == '.' && before > 1 && isdigit(start[-2]) &&
                                            (before < 3 || !isalnum(start[-3]))));
        if (!continues_number && !isalnum(*end) && *end != '-' && !(*end == '.' && isdigit(end[1])))
            return true;
    }
    return false;
}

/* The update whose version is in the input's path; for the subject, otherwise the newest. */
static const ProfileUpdate *pinned_update(const Page *page, const Input *input, bool is_subject)
{
    const GitFacts *pin = pgo_git_facts(page, NULL);
    if (!pin)
        return NULL;
    const ProfileUpdate *updates = pin->history.updates.items;
    const char *newest = is_subject ? ARRAY_LAST(pin->history.updates).version : "";
    for (int by_path = input != NULL; by_path >= 0; by_path--)
        for (size_t i = 0; i < pin->history.updates.count; i++)
            if (by_path ? pgo_path_has_version(input, updates[i].version)
                        : strcmp(updates[i].version, newest) == 0)
                return &updates[i];
    return NULL;
}

Dated pgo_collected(Page *page, const Input *input, bool is_subject)
{
    enum { SECONDS_PER_DAY = 86400 };
    Dated date = {.source = "--collected"};
    const char *given = option_for(page, &OPTION_COLLECTED, input, is_subject);
    if (given && parse_date(given, &date.moment))
        return date;
    const ProfileFact *own = input ? &input->profile->collected : NULL;
    if (own && own->text && provenance_parse_moment(own->text, &date.moment))
        return (Dated){date.moment, .source = own->source};
    const GitFacts *git = input ? pgo_git_facts(page, input) : NULL;
    if (git && git->commit)
        return (Dated){git->committed, arena_printf(&page->arena, "commit %.10s", git->commit),
                       true};
    const ProfileUpdate *pinned = pinned_update(page, input, is_subject);
    if (!pinned)
        return UNDATED;
    int64_t packaged = provenance_moment_of_version(pinned->version);
    if (packaged != NO_MOMENT && packaged + SECONDS_PER_DAY < pinned->date.moment)
        return (Dated){packaged + SECONDS_PER_DAY - 1,
                       arena_printf(&page->arena, "the day in %s", pinned->version), true};
    return (Dated){
        pinned->date.moment,
        arena_printf(&page->arena, "commit %.10s pinned %s", pinned->commit, pinned->version),
        true};
}

Dated pgo_built(Page *page, const Input *subject)
{
    Dated date = {.source = "--build-date"};
    const char *given = query_text(&page->query, &OPTION_BUILD_DATE);
    if (given && parse_date(given, &date.moment))
        return date;
    const GitFacts *git =
        pgo_git_facts(page, query_has(&page->query, &OPTION_PIN) ? NULL : subject);
    if (git)
        return (Dated){git->head_committed,
                       .source = arena_printf(&page->arena, "HEAD, %.10s", git->head)};
    /* A .mibc is an input of the next build. A trace may be opened long after any. */
    bool is_dated_mibc =
        subject && subject->profile->form == FORM_MIBC && subject->profile->collected.text;
    return is_dated_mibc ? (Dated){(int64_t)time(NULL), .source = "the clock"} : UNDATED;
}

static void add_fact(Page *page, const char *prefix, const char *key, ProfileFact fact)
{
    page_add_fact(page, arena_printf(&page->arena, "%s%s", prefix, key), cell_text(fact.text));
    page_add_fact(page, arena_printf(&page->arena, "%s%s_source", prefix, key),
                  cell_text(fact.text ? fact.source : NULL));
}

static void add_platform_line(const Profile *profile, Lines *out)
{
    static const char *const names[] = {"runtime", "OS", "architecture"};
    const ProfileFact facts[] = {profile->runtime, profile->os, profile->architecture, {0}};
    lines_add_fact(out, "Ran on", "%s", "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        lines_extend(out, TONE_PLAIN, "%s%s%s", i ? ", " : "", facts[i].text ? "" : "unknown ",
                     facts[i].text ? facts[i].text : names[i]);
        if (facts[i].text && !(facts[i + 1].text && !strcmp(facts[i].source, facts[i + 1].source)))
            lines_extend(out, TONE_QUIET, " (from %s)", facts[i].source);
    }
}

static void add_side(Page *page, const Input *input, bool is_subject)
{
    const char *prefix = is_subject ? "" : "base_";
    const Profile *profile = input->profile;
    Dated date = pgo_collected(page, input, is_subject);
    Shown moment = provenance_show_moment(date.moment);
    const ProfileUpdate *pinned = pinned_update(page, input, is_subject);
    const GitFacts *git = pgo_git_facts(page, input);
    ProfileFact build = {option_for(page, &OPTION_COLLECTED_BUILD, input, is_subject),
                         "--collected-build"};
    if (!build.text)
        build = profile->build;
    if (!build.text && pinned)
        build = (ProfileFact){pinned->version, "--pin"};
    else if (!build.text && git)
        build = (ProfileFact){git->commit, "its commit"};
    add_fact(page, prefix, "sha256", profile->sha256);
    add_fact(page, prefix, "runtime", profile->runtime);
    add_fact(page, prefix, "os", profile->os);
    add_fact(page, prefix, "architecture", profile->architecture);
    add_fact(page, prefix, "collected", (ProfileFact){moment.text, date.source});
    add_fact(page, prefix, "collected_build", build);
    /* That of a trace is whole, and may hold a secret. */
    ProfileFact command = profile->form == FORM_MIBC ? profile->command : (ProfileFact){0};
    add_fact(page, prefix, "command", command);
    if (git && !git->commit)
        page_warn(page, "pgo.uncommitted",
                  "%s: no commit holds these bytes, so git cannot date them; commit the file, or "
                  "give --collected",
                  input_short_name(input));

    Lines *out = &page->headline;
    lines_add_fact(out, is_subject ? "File" : "Baseline", "%s",
                   input_distinct_name(page->workspace, input));
    if (profile->sha256.text) {
        lines_extend(out, TONE_QUIET, " (hash of %s)", profile->sha256.source);
        lines_add_fact(out, "SHA-256", "%s", profile->sha256.text);
    }
    add_platform_line(profile, out);
    if (date.moment == NO_MOMENT) {
        lines_add_fact(out, "Date", "not recorded; give it with --collected %sDATE%s",
                       is_subject ? "" : "FILE=", git ? "" : ", or use --git");
    } else {
        lines_add_fact(out, "Date", "%s%s", moment.text, date.is_latest ? " or earlier" : "");
        lines_extend(out, TONE_QUIET, " (from %s)", date.source);
    }
    if (command.text)
        lines_add_fact(out, "Command", "%s", command.text);
    if (build.text) {
        lines_add_fact(out, "Build", "%s", build.text);
        lines_extend(out, TONE_QUIET, " (from %s)", build.source);
    }
}

void pgo_add_provenance(Page *page, const PgoState *state)
{
    if (state->sides.subject)
        add_side(page, state->sides.subject, true);
    double days = provenance_days_between(state->collected.moment, state->built.moment);
    add_fact(page, "", "build_date",
             (ProfileFact){provenance_show_moment(state->built.moment).text, state->built.source});
    page_add_fact(page, "age_days", cell_of(CELL_NUMBER, days));
    page_add_fact(page, "age_is_lower_bound",
                  isnan(days) ? UNKNOWN_CELL : cell_flag(state->collected.is_latest));
    if (!isnan(days)) {
        lines_add_fact(&page->headline, "Age", "collected %s%.1f days %s the build of %s",
                       state->collected.is_latest ? days < 0 ? "at most " : "at least " : "",
                       fabs(days), days < 0 ? "after" : "before",
                       provenance_show_day(state->built.moment).text);
        lines_extend(&page->headline, TONE_QUIET, " (from %s)", state->built.source);
    }
    if (state->has_base)
        add_side(page, state->sides.baseline, false);
}
