/* Every method of a profile, against a baseline and against assemblies if there are any. */
#pragma once

#include "model/cost/profile.h"
#include "model/pgo/embedded.h"
#include "model/pgo/fit.h"
#include "model/pgo/points.h"

enum { OVERLAP_STEPS = 20 };

typedef struct {
    const ProfileMethod *methods[SIDE_COUNT]; /* NULL where a side does not list it */
    MethodDiff diff;
    MethodFit fit; /* of the subject's */
    NameId name;   /* 0 until audit_name_methods, and in a diff without data */
    NameParts parts;
    NameId assembly;
    bool has_data;     /* on either side */
    bool guessed_pair; /* one of several methods that a side cannot tell apart */
    uint32_t guesses[GUESS_COUNT], sure_guesses[GUESS_COUNT]; /* of its type histograms */
    Embedded embedded;                                        /* set by audit_find_embedded */
    double count;      /* of the subject, or of the base where only that lists it */
    double time_share; /* NAN without samples */
} AuditedMethod;

typedef struct {
    Comparer comparer;
    Fitter fitter; /* its current set is NULL without assemblies */
    ARRAY(AuditedMethod) methods;
} Audit;

/* Of methods with data on either side. */
typedef struct {
    size_t methods[SIDE_COUNT], shared;
} SharedMethods;

typedef struct {
    size_t methods; /* with data on either side */
    size_t by_change[CHANGE_COUNT];
    size_t listed_in_both, listed_in[SIDE_COUNT]; /* by exact name; the latter on that side only */
    size_t reshaped, solved, guessed_pairs, renumbered;
    size_t uncompared; /* with data on both sides, but collected in ways that do not compare */
    size_t never_ran;  /* on either side, so that they are alike for want of counts */
    SharedMethods own, framework;
    double overlaps, overlaps_at_best;
    size_t by_overlap[OVERLAP_STEPS];
    size_t guesses[GUESS_COUNT], sure_guesses[GUESS_COUNT];
    double time, changed_time, counts;
    /* As dotnet-pgo compare-mibc has them, for edges and then for blocks. */
    struct {
        size_t methods, below_half;
        double overlaps, squared_errors;
    } matched[2];
    FitTotals fit;
    EmbeddedTotals embedded;
} AuditTotals;

/* The base and the sets may be NULL. */
Audit audit_profiles(const Profile *subject, const Profile *base, AssemblySet *assemblies,
                     AssemblySet *old_assemblies);
void audit_free(Audit *audit);
void audit_name_methods(Audit *audit);
void audit_find_embedded(Audit *audit); /* it needs assemblies */
/* Gives each named method its share of the working samples that end in it. */
void audit_add_time(Audit *audit, const Trace *trace, const CostProfile *cost);
/* The method's points, valid until the next call. */
const Points *audit_points(Audit *audit, const AuditedMethod *method);
/* Why a changed method has no lines, if a PDB was found for it and refused; else NULL. */
const char *audit_refused_pdb(const Audit *audit);

bool audit_is_renumbered(const AuditedMethod *method); /* the base has it under another number */
const ProfileMethod *audit_method_at(const AuditedMethod *method); /* the subject's if it has one */

void audit_add_to_totals(const Audit *audit, const AuditedMethod *method, AuditTotals *totals);
/* The mean overlap, with 0 for a method that was added, removed or reshaped. NAN for none. */
double audit_similarity(const AuditTotals *totals);
/* The same if all that noise or lack of evidence could explain were no difference. */
double audit_similarity_at_best(const AuditTotals *totals);
/* Whether the two sides share too few of their own methods to be of one program. */
bool audit_seems_unrelated(const AuditTotals *totals);
double pgo_similarity(const Profile *subject, const Profile *base);

double audit_count_of(const AuditedMethod *method); /* NaN unless the subject has data for it */
