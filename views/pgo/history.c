/* The updates of a profile: in git, of a pin, or of a series of files. */
#include <math.h>

#include "model/core/sort.h"
#include "views/page/page_inputs.h"
#include "views/pgo/state.h"

static void copy_updates(const GitFacts *git, ProfileHistory *history)
{
    history->is_cut = git->history.is_cut;
    history->is_shallow = git->history.is_shallow;
    for (size_t i = 0; i < git->history.updates.count; i++)
        ARRAY_PUSH(history->updates, git->history.updates.items[i]);
}

/* A loaded profile belongs to the version that its path holds, as in a NuGet folder. */
static void attach_profiles(const Workspace *workspace, ProfileHistory *history)
{
    const Profile *previous = NULL;
    for (size_t i = 0; i < history->updates.count; i++) {
        ProfileUpdate *update = &history->updates.items[i];
        const Profile *profile = NULL;
        for (size_t at = 0; at < workspace->inputs.count && !profile; at++) {
            const Input *input = workspace->inputs.items[at];
            if (input->profile && pgo_path_has_version(input, update->version)) {
                profile = input->profile;
                update->name = input->name;
                provenance_describe_history(history, update, profile, previous);
            }
        }
        previous = profile;
    }
}

typedef struct {
    const Input *input;
    Dated date;
} DatedInput;

static int by_date(const void *members, uint32_t a, uint32_t b)
{
    return COMPARE(((const DatedInput *)members)[a].date.moment,
                   ((const DatedInput *)members)[b].date.moment);
}

/* By date if all have one; otherwise the baselines, then the rest as they were given. */
static void list_series(Page *page, const Sides *sides, ProfileHistory *history)
{
    const Workspace *workspace = page->workspace;
    ARRAY(DatedInput) members = {0};
    bool all_dated = true;
    for (int is_base = 1; is_base >= 0; is_base--) {
        for (size_t i = 0; i < workspace->inputs.count; i++) {
            const Input *input = workspace->inputs.items[i];
            if (!input->profile || (input->is_base || input == sides->baseline) != is_base)
                continue;
            ARRAY_PUSH(members,
                       (DatedInput){input, pgo_collected(page, input, input == sides->subject)});
            all_dated &= ARRAY_LAST(members).date.moment != NO_MOMENT;
        }
    }
    uint32_t *ids = sort_new_ids(members.count, by_date, members.items);
    const Profile *previous = NULL;
    for (size_t i = 0; i < members.count; i++) {
        const DatedInput *member = &members.items[all_dated ? ids[i] : i];
        const GitFacts *git = pgo_git_facts(page, member->input);
        ProfileUpdate *update = history_add(history, member->date);
        update->name = member->input->name;
        update->commit = git ? git->commit : NULL;
        provenance_describe_history(history, update, member->input->profile, previous);
        previous = member->input->profile;
    }
    free(ids);
    ARRAY_FREE(members);
}

bool pgo_find_history(Page *page, ProfileHistory *history, Error *error)
{
    Sides sides;
    if (!pgo_check_dates(page, error) ||
        !inputs_choose_sides(page->workspace, &page->query, input_has_profile, &sides, error))
        return false;
    size_t subjects = 0;
    for (size_t i = 0; i < page->workspace->inputs.count; i++)
        subjects +=
            page->workspace->inputs.items[i]->profile && !page->workspace->inputs.items[i]->is_base;
    bool is_one = subjects == 1 || query_has(&page->query, &OPTION_SUBJECT);
    const GitFacts *pin = pgo_git_facts(page, NULL);
    const GitFacts *file = sides.subject && is_one ? pgo_git_facts(page, sides.subject) : NULL;
    if (pin) {
        copy_updates(pin, history);
        attach_profiles(page->workspace, history);
    } else if (file && file->history.updates.count) {
        copy_updates(file, history);
    } else {
        list_series(page, &sides, history);
    }
    return true;
}

static const ProfileUpdate *update_of(const Page *page, RowId row)
{
    return &((const PgoState *)page->state)->history.updates.items[row];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const ProfileUpdate *update = update_of(page, row);
    return update->version ? update->version : update->name ? update->name : update->commit;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const ProfileUpdate *update = update_of(page, row);
    Cell cell = cell_text(identity(page, row, scratch));
    cell.shown = update->version || update->name ? NULL : update->title;
    return cell;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = ((const PgoState *)page->state)->history.updates.count; i-- > 0;) {
        Cell name = get_name(page, i, NULL);
        if (page_keeps(page, name.shown ? name.shown : name.text))
            ARRAY_PUSH(*out, i);
    }
}

static Cell get_date(const Page *page, RowId row, Text *scratch)
{
    int64_t moment = update_of(page, row)->date.moment;
    text_printf(scratch, "%s%c%s", provenance_show_moment(moment).text, '\0',
                provenance_show_day(moment).text);
    Cell cell = cell_text(text_str(scratch));
    cell.shown = cell.text ? cell.text + slice_of(cell.text).len + 1 : NULL;
    return cell;
}

static Cell get_commit(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(update_of(page, row)->commit);
    text_printf(scratch, "%.7s", cell.text ? cell.text : "-");
    cell.shown = text_str(scratch);
    return cell;
}

static Cell get_packaged(const Page *page, RowId row, Text *scratch)
{
    const char *version = update_of(page, row)->version;
    text_add(scratch,
             version ? provenance_show_day(provenance_moment_of_version(version)).text : "");
    return cell_text(text_str(scratch));
}

static Cell get_gap(const Page *page, RowId row, Text *scratch)
{
    /* The oldest commit of a shallow clone may be long after the update that it shows. */
    const PgoState *state = page->state;
    double days = row > (state->history.is_shallow ? 1 : 0)
                      ? provenance_days_between(update_of(page, row - 1)->date.moment,
                                                update_of(page, row)->date.moment)
                      : NAN;
    return cell_shown_as(cell_of(CELL_NUMBER, days), scratch, "%.1f", days);
}

static bool is_known_same(const ProfileUpdate *update)
{
    return update->is_compared && !update->change && !update->unsaid;
}

static Cell get_change(const Page *page, RowId row, Text *scratch)
{
    const ProfileUpdate *update = update_of(page, row);
    Cell cell = cell_text(update->change);
    cell.shown = update->change          ? "changed"
                 : update->problem       ? "unread"
                 : is_known_same(update) ? "same"
                 : row                   ? "unknown"
                                         : NULL;
    cell.tone = update->change || update->problem ? TONE_BAD : TONE_QUIET;
    return cell;
}

static Cell get_changed(const Page *page, RowId row, Text *scratch)
{
    const ProfileUpdate *update = update_of(page, row);
    return update->change || is_known_same(update) ? cell_flag(update->change != NULL)
                                                   : UNKNOWN_CELL;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const ProfileUpdate *update = update_of(page, row);
    Shown packaged = provenance_show_day(
        update->version ? provenance_moment_of_version(update->version) : NO_MOMENT);
    const char *const facts[][2] = {
        {"Changed", update->change},   {"Unknown", update->unsaid}, {"Error", update->problem},
        {"Holds", update->collection}, {"Title", update->title},    {"Commit", update->commit},
        {"Packaged", packaged.text},   {"File", update->name},      {"SHA-256", update->sha256},
    };
    lines_add(out, TONE_STRONG, "%s", identity(page, row, NULL));
    if (update->date.moment != NO_MOMENT)
        lines_add_fact(out, "Date", "%s%s (%s)", provenance_show_moment(update->date.moment).text,
                       update->date.is_latest ? " or earlier" : "", update->date.source);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1] && *facts[i][1])
            lines_add_fact(out, facts[i][0], "%s", facts[i][1]);
}

static void add_updates_line(Page *page, const ProfileHistory *history)
{
    size_t count = history->updates.count;
    size_t changes = 0;
    size_t unknown = 0;
    const char *unsaid = NULL;
    for (size_t i = 1; i < count; i++) {
        const ProfileUpdate *update = &history->updates.items[i];
        changes += update->change != NULL;
        unknown += !update->change && !is_known_same(update);
        unsaid = update->unsaid && !update->change ? update->unsaid : unsaid;
    }
    bool is_known = changes || (count > 1 && !unknown);
    page_add_fact(page, "updates", cell_count(count));
    page_add_fact(page, "collection_changes", is_known ? cell_count(changes) : UNKNOWN_CELL);
    page_add_fact(page, "collection_unknown", cell_count(unknown));
    Lines *out = &page->headline;
    lines_add_fact(out, "Updates", "%zu%s", count, count > 1 ? ", newest first" : "");
    if (is_known)
        lines_extend(out, TONE_PLAIN, "; %s%s of runtime, platform or counters",
                     unknown ? "at least " : "", show_counted((double)changes, "change").text);
    if (!unknown)
        return;
    lines_add_fact(out, "Setup",
                   "may have changed in %s: ", show_counted((double)unknown, "update").text);
    if (unsaid)
        lines_extend(out, TONE_PLAIN, "a profile does not record its %s", unsaid);
    else
        lines_extend(out, TONE_PLAIN, "the profiles were not read");
}

static void summarise(Page *page, const ProfileHistory *history)
{
    size_t count = history->updates.count;
    size_t unmatched = 0;
    add_updates_line(page, history);
    for (size_t i = count; i-- > 0;) {
        const ProfileUpdate *update = &history->updates.items[i];
        unmatched += update->version && !update->name;
        if (update->change)
            lines_add_fact(&page->headline, "Changed", "%.*s: %s",
                           update->version || update->name ? INT16_MAX : 7, identity(page, i, NULL),
                           update->change);
    }
    if (count && ARRAY_LAST(history->updates).date.is_latest)
        lines_add_fact(&page->headline, "Dates",
                       "are those of the commits, so each profile may be older");
    if (unmatched)
        lines_add_fact(
            &page->headline, "Similar",
            "unknown without the profile files; name each, with its version in its path");
    else if (count == 1 && !ARRAY_LAST(history->updates).commit)
        lines_add_fact(&page->headline, "More", "open several profiles, or give --git or --pin");
    if (history->is_cut)
        page_warn(page, "pgo.history-cut", "only the newest 1,000 commits were read");
    if (history->is_shallow)
        page_warn(page, "pgo.shallow-clone",
                  "this clone is shallow, so its oldest commit may look like an update; run `git "
                  "fetch --unshallow`");
}

FIELDS_OF(update_of)

bool pgo_list_history(Page *page, PgoState *state, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail};
    static const Column columns[] = {
        {"name", "Update", get_name, .left = true,
         .help = "the file, package version or commit title of this update"},
        {"date", "Date", get_date, .width = 10, .left = true,
         .help = "when the profile was collected, or else committed"},
        {"date_source", TEXT_FIELD(update_of, date.source)},
        {"commit", "Commit", get_commit, .width = 7, .drop_rank = 1, .left = true,
         .help = "the git commit that brought this profile"},
        {"title", TEXT_FIELD(update_of, title)},
        {"version", TEXT_FIELD(update_of, version)},
        {"packaged", .get = get_packaged, .left = true},
        {"days_since_previous", "Days", get_gap, .width = 6, .drop_rank = 3,
         .help = "days since the previous update"},
        {"similarity", "Similar", FIELD(CELL_SHARE, update_of, similarity), .width = 8,
         .rising = true,
         .help = "how alike this profile and the previous one are; 100% is the same"},
        {"methods", FIELD(CELL_COUNT, update_of, methods)},
        {"methods_with_data", "Methods", FIELD(CELL_COUNT, update_of, with_data), .width = 8,
         .drop_rank = 2, .help = "how many methods have PGO data"},
        {"sha256", TEXT_FIELD(update_of, sha256)},
        {"collection", TEXT_FIELD(update_of, collection)},
        {"collection_change", "Setup", get_change, .width = 7, .left = true,
         .help = "whether the runtime, OS, architecture or kind of counters changed since the "
                 "previous update"},
        {"collection_changed", .get = get_changed},
        {"problem", TEXT_FIELD(update_of, problem)},
    };
    if (!pgo_find_history(page, &state->history, error))
        return false;
    bool is_audited = page->inputs.count > 0;
    for (size_t i = 0; !is_audited && i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        if (input->profile)
            page_show_input(page, input, input->is_base);
    }
    summarise(page, &state->history);
    if (!is_audited) {
        const char *pin = query_text(&page->query, &OPTION_PIN);
        page->subtitle = pin                       ? pin
                         : page->inputs.count == 1 ? input_short_name(state->sides.subject)
                                                   : "a series of profiles";
        if (state->sides.subject && state->history.updates.count)
            state->collected = ARRAY_LAST(state->history.updates).date;
        state->sides = (Sides){0};
        pgo_add_provenance(page, state);
    }
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->empty = "No update matches.";
    return true;
}
