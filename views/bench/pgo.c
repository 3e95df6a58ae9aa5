/* Where benchmarks meet PGO: updates of a profile as marks, and PGO on against off. */
#include <math.h>

#include "model/core/pattern.h"
#include "views/bench/state.h"
#include "views/page/inputs.h"
#include "views/pgo/view.h"

static const char *mark_label(Page *page, const ProfileUpdate *update)
{
    Text label = {0};
    if (update->version || update->name)
        text_printf(&label, "PGO profile %s",
                    update->version ? update->version
                                    : slice_file_name(slice_of(update->name)).data);
    else
        text_printf(&label, "PGO profile %.7s", update->commit);
    if (!isnan(update->similarity))
        text_printf(&label, ", %s similar", show_share(update->similarity).text);
    if (update->change)
        text_printf(&label, "; %s", update->change);
    const char *kept = arena_strdup(&page->arena, text_str(&label));
    text_free(&label);
    return kept;
}

bool bench_mark_profile_updates(Page *page, BenchState *state, Error *error)
{
    const Query *query = &page->query;
    size_t dated = 0;
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Profile *profile = page->workspace->inputs.items[i]->profile;
        dated += profile && profile->collected.text;
    }
    if (dated < 2 && !query_has(query, &OPTION_GIT) && !query_has(query, &OPTION_PIN) &&
        !query_has(query, &OPTION_COLLECTED))
        return true;
    ProfileHistory history = {0};
    bool ok = pgo_find_history(page, &history, error);
    for (size_t i = 0; i < history.updates.count; i++) {
        const ProfileUpdate *update = &history.updates.items[i];
        if (update->date.moment != NO_MOMENT)
            ARRAY_PUSH(state->marks, (BenchMark){update->date.moment, mark_label(page, update)});
    }
    if (ok && !state->marks.count)
        page_warn(page, "bench.no-marks",
                  "no PGO profile update has a date, so none is marked; name the profile's file "
                  "too, or give --pin");
    history_free(&history);
    return ok;
}

static void add_pool(const Page *page, const BenchPool *pool, int build, bool all_off,
                     PgoStudy *study)
{
    const char *pattern = query_text(&page->query, &OPTION_BENCH_PGO_OFF);
    BenchSeriesList kept = {0};
    bench_keep_series(page, pool, &kept);
    for (size_t i = 0; i < kept.count; i++) {
        const BenchJob *job = kept.items[i]->first->job;
        bool off = all_off || (pattern ? pattern_matches(pattern, slice_of(job->text))
                                       : pgo_effect_job_turns_off(job));
        pgo_study_add(study, kept.items[i], build, off ? PGO_OFF : PGO_ON);
    }
    ARRAY_FREE(kept);
}

static const PgoCase *case_of(const Page *page, RowId row)
{
    return &((const BenchState *)page->state)->pgo.cases.items[row];
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (ChangeSource source = 0; source < FROM_COUNT; source++)
        for (RowId row = 0; row < ((const BenchState *)page->state)->pgo.cases.count; row++)
            if (case_of(page, row)->source == source)
                ARRAY_PUSH(*out, row);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return case_of(page, row)->first->name;
}

static void describe_ratio(const char *label, const BenchJudgement *judgement, const char *what,
                           Lines *out)
{
    if (isnan(judgement->ratio))
        return;
    lines_add_fact(out, label, "%s", "");
    lines_extend(out, bench_change_tone(judgement->change), "%s",
                 bench_change_name(judgement->change));
    lines_extend(out, TONE_PLAIN, ": %s is %s (%s to %s)", what, show_ratio(judgement->ratio).text,
                 show_ratio(judgement->low).text, show_ratio(judgement->high).text);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    static const char *const meanings[] = {
        [FROM_PROFILE] = "the profile: the time changed with PGO on, and not with it off",
        [FROM_BOTH] = "both: the time changed with PGO off, and differently with it on",
        [FROM_CODE] = "the code: the time changed equally with PGO on and off",
        [FROM_UNSURE] = "too noisy to tell; run more launches of both jobs in both builds",
        [FROM_NOTHING] = "none: the time did not change, with PGO on or off",
        [FROM_UNMEASURED] = "unknown: it needs one job with PGO on and one off, in both builds",
    };
    const PgoCase *item = case_of(page, row);
    lines_add(out, TONE_STRONG, "%s", item->first->name);
    bool has_base = ((const BenchState *)page->state)->base.inputs.count > 0;
    if (has_base)
        lines_add_fact(out, "Cause", "%s", meanings[item->source]);
    describe_ratio("PGO on", &item->change[PGO_ON], "new time / baseline time", out);
    describe_ratio("PGO off", &item->change[PGO_OFF], "new time / baseline time", out);
    describe_ratio(has_base ? "New" : "PGO", &item->effect[SIDE_SUBJECT],
                   "time with PGO / time without", out);
    describe_ratio("Baseline", &item->effect[SIDE_BASE], "time with PGO / time without", out);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return bench_name_cell(case_of(page, row)->first, scratch);
}

static Cell get_cause(const Page *page, RowId row, Text *scratch)
{
    ChangeSource source = case_of(page, row)->source;
    Cell cell = cell_text(change_source_name(source));
    cell.tone = source <= FROM_CODE ? TONE_STRONG : source == FROM_UNSURE ? TONE_DOUBT : TONE_QUIET;
    return cell;
}

static Cell judgement_cell(const BenchJudgement *judgement, Text *scratch)
{
    Cell cell = bench_ratio_cell(judgement->ratio, scratch);
    cell.tone = cell.type == CELL_UNKNOWN ? TONE_PLAIN : bench_change_tone(judgement->change);
    return cell;
}

static Cell change_cell(const Page *page, RowId row, size_t nth, Text *scratch)
{
    return judgement_cell(&case_of(page, row)->change[nth], scratch);
}

static Cell effect_cell(const Page *page, RowId row, size_t nth, Text *scratch)
{
    return judgement_cell(&case_of(page, row)->effect[nth], scratch);
}

static void describe_effect(const char *label, const PgoEffect *effect, Lines *out)
{
    if (!effect->cases) {
        lines_add_fact(out, label, "no benchmark ran with PGO both on and off");
        return;
    }
    Text speed = {0};
    bench_describe_speed(effect->ratio.value, effect->ratio.low, effect->ratio.high, &speed);
    lines_add_fact(out, label, "%s with PGO; %zu of %zu faster, %zu slower", text_str(&speed),
                   effect->faster, effect->cases, effect->slower);
    text_free(&speed);
}

static void add_effect(Page *page, const PgoEffect *effect, const char *label, const char *key)
{
    Arena *arena = &page->arena;
    describe_effect(label, effect, &page->headline);
    page_add_fact(page, key, cell_of(CELL_NUMBER, effect->ratio.value));
    page_add_fact(page, arena_printf(arena, "%s_low", key),
                  cell_of(CELL_NUMBER, effect->ratio.low));
    page_add_fact(page, arena_printf(arena, "%s_high", key),
                  cell_of(CELL_NUMBER, effect->ratio.high));
    page_add_fact(page, arena_printf(arena, "%s_cases", key), cell_count(effect->cases));
}

/* For a series of builds, each with both jobs in one report. */
static void describe_each_report(Page *page, const BenchState *state, const BenchPool *side)
{
    for (size_t i = 0; side->inputs.count > 1 && i < side->inputs.count; i++) {
        BenchPool pool = bench_pool(&side->inputs.items[i], 1);
        PgoStudy study = {0};
        add_pool(page, &pool, SIDE_SUBJECT, false, &study);
        pgo_study_judge(&study, &state->rules);
        const PgoEffect *effect = &study.effects[SIDE_SUBJECT];
        if (effect->cases) {
            describe_effect("Report", effect, &page->headline);
            lines_extend(&page->headline, TONE_QUIET, "  %s",
                         input_short_name(side->inputs.items[i]));
            page_add_fact(page,
                          arena_printf(&page->arena, "pgo_effect:%s", side->inputs.items[i]->name),
                          cell_of(CELL_NUMBER, effect->ratio.value));
        }
        pgo_study_free(&study);
        bench_pool_free(&pool);
    }
}

static void doubt_study(Page *page, const PgoStudy *study)
{
    bool keeps_static = false;
    size_t ambiguous = 0;
    for (size_t i = 0; i < study->cases.count; i++) {
        const PgoCase *item = &study->cases.items[i];
        const BenchSeries *off = item->series[SIDE_SUBJECT][PGO_OFF];
        keeps_static |= off && pgo_effect_job_keeps_static(off->first->job);
        ambiguous += item->ambiguous;
    }
    if (keeps_static)
        page_warn(page, "bench.static-pgo-on",
                  "TieredPGO=0 leaves static profiles in use, so this is the effect of dynamic PGO "
                  "alone; to turn off both, also set DOTNET_JitDisablePGO=1 and "
                  "DOTNET_JitDisablePgo=1 (runtimes differ in the spelling)");
    if (ambiguous)
        page_warn(page, "bench.pgo-jobs",
                  "%s ran in several jobs with PGO on, or several with it off; keep one of each "
                  "with --job",
                  show_counted((double)ambiguous, "benchmark").text);
}

FIELDS_OF(case_of)

bool bench_list_pgo_effect(Page *page, BenchState *state, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail};
    static const Column columns[] = {
        {"name", "Benchmark", get_name, .left = true, .help = "the benchmark and its parameters"},
        {"pgo_effect", "On/off", .get_nth = effect_cell, .nth = SIDE_SUBJECT, .width = 7,
         .help = "its time with PGO on over its time with PGO off; below 1, PGO helps"},
        {"base_pgo_effect", "Old on/off", .get_nth = effect_cell, .nth = SIDE_BASE, .width = 10,
         .help = "the same ratio in the baseline"},
        {"ratio_on", "Ratio on", .get_nth = change_cell, .nth = PGO_ON, .width = 8,
         .help = "the new time over the baseline's, both with PGO on"},
        {"ratio_off", "Ratio off", .get_nth = change_cell, .nth = PGO_OFF, .width = 9,
         .help = "the new time over the baseline's, both with PGO off"},
        {"ratio_from_profile", FIELD(CELL_NUMBER, case_of, from_profile.value)},
        {"cause", "Cause", get_cause, .width = 7, .left = true,
         .help = "whether the change between the builds comes from the profile or the code"},
    };
    PgoStudy *study = &state->pgo;
    const BenchPool *pools[] = {[SIDE_BASE] = &state->base, [SIDE_SUBJECT] = &state->subject};
    for (int build = SIDE_COUNT; build-- > 0;) {
        add_pool(page, pools[build], build, false, study);
        add_pool(page, &state->without_pgo[build], build, true, study);
        bench_show_inputs(page, &state->without_pgo[build], build == SIDE_BASE);
    }
    pgo_study_judge(study, &state->rules);
    doubt_study(page, study);
    if (study->cases.count && !study->effects[SIDE_SUBJECT].cases &&
        !study->cases.items[0].ambiguous)
        return error_set(error, "no benchmark ran with PGO both on and off; add a job with "
                                "DOTNET_TieredPGO=0, or name the jobs or reports with --pgo-off");
    bool has_base = state->base.inputs.count > 0;
    add_effect(page, &study->effects[SIDE_SUBJECT], has_base ? "New" : "Overall", "pgo_effect");
    if (has_base) {
        add_effect(page, &study->effects[SIDE_BASE], "Baseline", "base_pgo_effect");
        lines_add_fact(&page->headline, "Cause", "%s", "");
    }
    static const char *const phrases[] = {[FROM_PROFILE] = "changed by the profile",
                                          [FROM_BOTH] = "changed by profile and code",
                                          [FROM_CODE] = "changed by the code",
                                          [FROM_UNSURE] = "too noisy to tell",
                                          [FROM_NOTHING] = "unchanged"};
    size_t listed = 0;
    for (ChangeSource source = 0; has_base && source < FROM_UNMEASURED; source++) {
        const char *name = change_source_name(source);
        if (study->sources[source])
            lines_extend(&page->headline, TONE_PLAIN, "%s%zu %s", listed++ ? ", " : "",
                         study->sources[source], phrases[source]);
        page_add_fact(page, arena_printf(&page->arena, "cause_%s", name),
                      cell_count(study->sources[source]));
    }
    if (has_base && !listed)
        lines_extend(&page->headline, TONE_DOUBT,
                     "unknown: no benchmark ran with PGO on and off in both builds");
    for (int build = 0; build < SIDE_COUNT; build++)
        describe_each_report(page, state, pools[build]);
    page_add_columns(page, columns, has_base ? COUNT_OF(columns) : 2);
    page->rows = &rows;
    return true;
}
