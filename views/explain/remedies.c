/* What to do about a method that got slower. */
#include "views/explain/state.h"

static const char *of_tier(CodeKind now)
{
    switch (now) {
    case CODE_OPTIMIZED:
        return "Look for [MethodImpl(AggressiveOptimization)] on it, or TieredCompilation set to "
               "false, and remove that.";
    case CODE_MINOPT:
        return "Build in Release; a huge method or NoOptimization has the same effect.";
    case CODE_INTERPRETED:
        return "Precompile it with ReadyToRun or AOT, and load that code early.";
    case CODE_R2R:
    case CODE_TIER0:
    case CODE_TIER0_INSTRUMENTED:
    case CODE_TIER1_INSTRUMENTED:
        return "It had not reached its final tier. Record after warm-up; if that lasts, compare "
               "the tiering settings of both runs.";
    default:
        return "Compare how both builds are published, and their tiering settings.";
    }
}

static const char *of_profile(const CandidateMethod *method)
{
    return method->profile == PROFILE_LOST ? "Check that TieredPGO is still on."
           : method->profile == PROFILE_GAINED
               ? "Run with DOTNET_TieredPGO=0, to see whether PGO harms it."
           : method->profile == PROFILE_STALE
               ? "Record its PGO profile again, with this build."
               : "Check that both runs had the same input; `clrlens pgo` compares their profiles.";
}

const char *explain_remedy(const ExplainRow *row)
{
    static const char review[] =
        "Review what changed in it and in its input; `clrlens cost --lines` shows its hot lines.";
    static const char new_call[] =
        "Check that the new call is needed; if so, cache its result or call it less often.";
    static const char callees[] =
        "Compare its callees in both builds, with `clrlens cost --callees`.";
    static const char slow_call[] =
        "Speed up what it calls, cache the answers, or make the calls concurrently.";
    /* The evidence of the others says how to record what is missing. */
    static const char *const remedies[GROUND_COUNT] = {
        [GROUND_LOST_R2R] = "`clrlens coverage --group reason` says why they have no R2R code.",
        [GROUND_ADDED] = new_call,
        [GROUND_NEWLY_CALLED] = new_call,
        [GROUND_INLINING] =
            "Look for NoInlining, or for what made it larger; try AggressiveInlining.",
        [GROUND_EDITED] = review,
        [GROUND_SAME_CODE] = review,
        [GROUND_UNRECORDED] = review,
        [GROUND_CALLS_MORE] =
            "Check whether it makes that call more often, or with larger arguments.",
        [GROUND_LIBRARY] =
            "Compare the library's version and settings, and the load, of both runs.",
        [GROUND_SPREAD] = callees,
        [GROUND_NOT_MANAGED] = "See who calls it, with `clrlens cost --callers`.",
        [GROUND_ALLOCATES] =
            "Allocate less there: reuse buffers, use spans, and presize collections.",
        [GROUND_COLLECTS] = "Remove the call to GC.Collect, and let the GC decide when to run.",
        [GROUND_THROWS] = "Check for the case instead of throwing, as TryParse and TryGetValue do.",
        [GROUND_COMPILES] =
            "Build a Regex, expression or serializer options once; precompile the rest with R2R.",
        [GROUND_LOCK] = "Do less while holding the lock, split it, or use a concurrent collection.",
        [GROUND_BLOCKED] = "Remove or shorten the wait, or await the async form of the call.",
        [GROUND_CALL] = slow_call,
        [GROUND_AWAIT] = slow_call,
    };
    const MethodChange *change = row->change;
    const CandidateMethod *method = row_method(row, change->method);
    if (change->sign <= 0 || change->may_be_queueing)
        return NULL;
    if (explanation_blames_connecting(&row->comparison->explanation, change))
        return REUSE_CONNECTIONS;
    if (change->ground == GROUND_TIER)
        return of_tier(method->sides[SIDE_SUBJECT].ran_as);
    return change->ground == GROUND_PROFILE || change->ground == GROUND_TRIPS
               ? of_profile(method)
               : remedies[change->ground];
}
