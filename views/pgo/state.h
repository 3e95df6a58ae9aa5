/* What the parts of the PGO view share. */
#pragma once

#include "model/pgo/audit.h"
#include "model/pgo/provenance.h"
#include "views/page/inputs.h"
#include "views/pgo/view.h"

/* An assembly or a type: a run of the state's `by_place`. */
typedef struct {
    const char *name, *brief;
    NameId assembly;
    size_t first, count;
    size_t first_type, type_count; /* of an assembly */
    AuditTotals totals;
} PgoGroup;

typedef ARRAY(PgoGroup) PgoGroups;

typedef struct {
    Sides sides;
    const Input *timed; /* whose samples rank the methods; NULL when there is none */
    Audit audit;
    bool has_base, has_fit, reads_images;
    bool seem_unrelated; /* the whole profiles, whatever the query keeps */
    IdList by_place;     /* the methods that the query keeps, by assembly, type and name */
    AuditTotals totals;
    PgoGroups assemblies, types;
    uint32_t listed_method; /* whose points the audit holds, or NO_ID */
    Dated collected, built;
    ProfileHistory history;
} PgoState;

/* view.c: audits the profile that the query chooses, as the page's state. NULL on failure. */
PgoState *pgo_compute(Page *page, Error *error);

/* groups.c */
void pgo_keep_methods(Page *page, PgoState *state);
void pgo_group_types(Page *page, PgoState *state);
/* Most worth a look first. */
int pgo_method_order(const PgoState *state, uint32_t a, uint32_t b);
/* The methods at these places, in that order. Free the result. */
uint32_t *pgo_rank_places(const PgoState *state, size_t first, size_t count);
int pgo_totals_order(const PgoState *state, const AuditTotals *a, const AuditTotals *b);
/* Appends a cell for each method of a run of `by_place`, or for several if they are too many. */
void pgo_add_heat(const PgoState *state, size_t first, size_t count, size_t width, Text *out);

/* words.c */
const char *pgo_text(const PgoState *state, NameId name);
/* With its generic arguments, if it has any. */
void pgo_add_method_name(const PgoState *state, const AuditedMethod *method, Text *out);
const Points *pgo_points(PgoState *state, uint32_t method);

void pgo_add_value(const Audit *audit, const ProfileRecord *site, int64_t value, Text *out);
/* The main thing that changed; nothing when nothing did. */
void pgo_add_what_changed(PgoState *state, uint32_t method, Text *out);
Tone pgo_change_tone(Change change);
Tone pgo_fit_tone(Fit fit);

/* detail.c */
void pgo_describe_method(PgoState *state, uint32_t method, Lines *out);
void pgo_describe_point(PgoState *state, const Point *point, Lines *out);
void pgo_describe_group(const PgoState *state, const PgoGroup *group, Lines *out);

/* summary.c and facts.c */
void pgo_add_changes_lines(const AuditTotals *totals, Lines *out);
void pgo_add_stale_lines(const FitTotals *fit, Lines *out);
void pgo_summarise(Page *page, PgoState *state);
void pgo_add_facts(Page *page, const PgoState *state);

/* provenance.c */
bool pgo_check_dates(const Page *page, Error *error);
const GitFacts *pgo_git_facts(const Page *page, const Input *input); /* the pin's for NULL */
/* `input` may be NULL, for the profile that is pinned. */
Dated pgo_collected(Page *page, const Input *input, bool is_subject);
Dated pgo_built(Page *page, const Input *subject);
bool pgo_path_has_version(const Input *input, const char *version);
void pgo_add_provenance(Page *page, const PgoState *state);

/* Each gives the page its rows and columns. */
void pgo_list_methods(Page *page, PgoState *state);
void pgo_list_records(Page *page);
bool pgo_list_history(Page *page, PgoState *state, Error *error);
