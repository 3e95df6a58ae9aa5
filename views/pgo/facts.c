/* The summary for scripts. */
#include <math.h>

#include "views/pgo/state.h"

static void add_count(Page *page, const char *prefix, const char *key, size_t count)
{
    page_add_fact(page, arena_printf(&page->arena, "%s%s", prefix, key), cell_count(count));
}

static void add_profile_facts(Page *page, const char *prefix, const ProfileTotals *totals)
{
    const struct {
        const char *key;
        size_t count;
    } facts[] = {
        {"methods", totals->methods},
        {"methods_with_data", totals->with_data},
        {"methods_with_edges", totals->with_edges},
        {"methods_with_edges_32", totals->with_edges_32},
        {"methods_with_edges_64", totals->with_edges_64},
        {"methods_with_blocks", totals->with_blocks},
        {"methods_with_blocks_32", totals->with_blocks_32},
        {"methods_with_blocks_64", totals->with_blocks_64},
        {"methods_with_type_histograms", totals->with_type_histograms},
        {"methods_with_zero_counts", totals->with_zero_counts},
        {"records", totals->records},
        {"type_histograms", totals->type_histograms},
        {"method_histograms", totals->method_histograms},
        {"value_histograms", totals->value_histograms},
        {"empty_sites", totals->empty_sites},
        {"unknown_sites", totals->unknown_sites},
        {"devirtualized_sites", totals->devirtualized_sites},
        {"empty_slots", totals->empty_slots},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        add_count(page, prefix, facts[i].key, facts[i].count);
    for (int step = 0; step < LIKELIHOOD_STEPS; step++)
        add_count(page, prefix,
                  arena_printf(&page->arena, "sites_likely_from_%d", step * 100 / LIKELIHOOD_STEPS),
                  totals->by_likelihood[step]);
    for (int types = 1; types <= MOST_TYPES_COUNTED; types++)
        add_count(page, prefix, arena_printf(&page->arena, "sites_with_types_%d", types),
                  totals->by_type_count[types - 1]);
    page_add_fact(page, arena_printf(&page->arena, "%scounts", prefix),
                  cell_of(CELL_COUNT, totals->counts));
}

static void add_diff_facts(Page *page, const PgoState *state)
{
    static const char *const guesses[] = {"", "gained", "lost", "changed"};
    const AuditTotals *totals = &state->totals;
    Arena *arena = &page->arena;
    page_add_fact(page, "similarity", cell_of(CELL_SHARE, audit_similarity(totals)));
    page_add_fact(page, "similarity_at_best",
                  cell_of(CELL_SHARE, audit_similarity_at_best(totals)));
    for (Change change = 0; change < CHANGE_COUNT; change++)
        add_count(page, change_name(change), "_methods", totals->by_change[change]);
    add_count(page, "", "reshaped_methods", totals->reshaped);
    add_count(page, "", "solved_methods", totals->solved);
    add_count(page, "", "renumbered_methods", totals->renumbered);
    add_count(page, "", "paired_by_likeness", totals->guessed_pairs);
    add_count(page, "", "listed_in_both", totals->listed_in_both);
    add_count(page, "", "listed_only_in_subject", totals->listed_in[SIDE_SUBJECT]);
    add_count(page, "", "listed_only_in_base", totals->listed_in[SIDE_BASE]);
    for (int guess = GUESS_GAINED; guess < GUESS_COUNT; guess++) {
        const char *key = arena_printf(arena, "devirtualization_%s", guesses[guess]);
        add_count(page, key, "", totals->guesses[guess]);
        add_count(page, key, "_beyond_noise", totals->sure_guesses[guess]);
    }
    for (int blocks = 0; blocks < 2; blocks++) {
        const char *kind = blocks ? "block" : "edge";
        double methods = (double)totals->matched[blocks].methods;
        page_add_fact(page, arena_printf(arena, "%s_overlap", kind),
                      cell_share(totals->matched[blocks].overlaps, methods));
        page_add_fact(page, arena_printf(arena, "%s_squared_error", kind),
                      cell_of(CELL_NUMBER, totals->matched[blocks].squared_errors / methods));
        add_count(page, kind, "_matched_methods", totals->matched[blocks].methods);
        add_count(page, kind, "_below_half", totals->matched[blocks].below_half);
    }
    for (int step = 0; step < OVERLAP_STEPS; step++)
        page_add_fact(page, arena_printf(arena, "overlap_from_%d", step * 100 / OVERLAP_STEPS),
                      cell_count(totals->by_overlap[step]));
    page_add_fact(page, "changed_time_share",
                  cell_of(CELL_SHARE, state->timed ? totals->changed_time : NAN));
}

static void add_fit_facts(Page *page, const FitTotals *fit)
{
    double judged = (double)fit_judged(fit);
    add_count(page, "", "fresh_methods", fit->fresh);
    add_count(page, "", "stale_methods", fit->stale);
    add_count(page, "", "missing_methods", fit->missing);
    add_count(page, "", "unknown_methods", fit->unknown);
    add_count(page, "", "silently_stale_methods", fit->silent);
    add_count(page, "", "fresh_by_offsets_methods", fit->unchecked);
    page_add_fact(page, "stale_share", cell_share((double)(fit->stale + fit->missing), judged));
    page_add_fact(page, "rejected_method_share", cell_share((double)fit_rejected(fit), judged));
    page_add_fact(page, "rejected_count_share", cell_share(fit->rejected_counts, fit->counts));
    page_add_fact(page, "rejected_is_lower_bound", cell_flag(fit_is_lower_bound(fit)));
}

void pgo_add_facts(Page *page, const PgoState *state)
{
    if (state->has_base)
        add_diff_facts(page, state);
    if (state->has_fit)
        add_fit_facts(page, &state->totals.fit);
    add_profile_facts(page, "", &state->sides.subject->profile->totals);
    if (state->has_base)
        add_profile_facts(page, "base_", &state->sides.baseline->profile->totals);
    page_add_fact(page, "time_from", cell_text(state->timed ? state->timed->name : NULL));
    const EmbeddedTotals *embedded = &state->totals.embedded;
    bool images_say = embedded->with || embedded->without;
    if (state->reads_images) {
        page_add_fact(page, "compiled_with_profile",
                      images_say ? cell_count(embedded->with) : UNKNOWN_CELL);
        page_add_fact(page, "compiled_without_profile",
                      images_say ? cell_count(embedded->without) : UNKNOWN_CELL);
    }
}
