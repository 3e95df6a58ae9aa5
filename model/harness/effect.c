#include "model/harness/effect.h"

#include <string.h>

#include "model/core/number.h"

#define TIERS                                                                                      \
    (INSTRUMENTED_KINDS | KIND_BIT(CODE_TIER0) | KIND_BIT(CODE_OSR) | KIND_BIT(CODE_TIER1))

/* A method counts if it had code of any of the kinds. */
typedef struct {
    KindSet kinds;
    const char *name;
} Sign;

static const struct {
    Sign shows, lacks[2];
} signs[MODE_CUSTOM + 1] = {
    [MODE_INTERPRETER] = {{KIND_BIT(CODE_INTERPRETED), "interpreted"},
                          {{PRECOMPILED_KINDS, "precompiled"}}},
    [MODE_R2R] = {{KIND_BIT(CODE_R2R), "R2R"}, {{TIERS, "tiered"}}},
    [MODE_JIT] = {{JITTED_KINDS, "jitted"},
                  {{PRECOMPILED_KINDS, "precompiled"}, {TIERS, "tiered"}}},
    [MODE_TIERED] = {.shows = {TIERS, "tiered"}},
    /* With PGO on, hot methods are instrumented on their way to Tier-1. */
    [MODE_NO_PGO] = {{KIND_BIT(CODE_TIER1), "Tier-1"}, {{INSTRUMENTED_KINDS, "instrumented"}}},
    [MODE_AOT] = {.shows = {KIND_BIT(CODE_AOT), "AOT"}},
};

typedef struct {
    const Coverage *coverage;
    Text held;
    Effect broken; /* its reason is NULL while all holds */
    Arena *arena;
} EffectCheck;

bool harness_mode_is_checkable(const HarnessMode *mode)
{
    return mode->kind != MODE_CUSTOM || mode->shows || mode->lacks;
}

static const char *digest_of(const HarnessResults *results, const HarnessMode *mode)
{
    for (size_t i = 0; mode->build.count && i < results->launches.count; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if (launch->build_sha256 &&
            (launch->mode == mode || (!launch->mode->own_build && !mode->own_build)))
            return launch->build_sha256;
    }
    return NULL;
}

static bool words_are_equal(Strings a, Strings b)
{
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++)
        equal = strcmp(a.items[i], b.items[i]) == 0;
    return equal;
}

/* Nothing tells the two builds, or the two commands, to use different files. */
static bool build_to_one_place(const HarnessMode *a, const HarnessMode *b)
{
    return words_are_equal(a->build, b->build) && words_are_equal(a->command, b->command) &&
           words_are_equal(a->environment, b->environment) &&
           !harness_words_mention(a->build, "{build}") &&
           !harness_words_mention(a->build, "{mode}") &&
           !harness_words_mention(a->command, "{mode}") &&
           !harness_words_mention(a->environment, "{mode}");
}

const char *effect_why_profile_is_ignored(const HarnessResults *results, const HarnessMode *mode,
                                          Arena *arena)
{
    if (!mode->profile || harness_words_mention(mode->command, "{profile}") ||
        harness_words_mention(mode->environment, "{profile}"))
        return NULL;
    const char *digest = digest_of(results, mode);
    for (size_t i = 0; i < results->plan.mode_count; i++) {
        const HarnessMode *other = &results->plan.modes[i];
        if (other->profile && strcmp(other->profile, mode->profile) == 0)
            continue;
        if (build_to_one_place(mode, other))
            return arena_printf(arena,
                                "it runs the same files as %s, since one build replaces the other; "
                                "build into {build}, and run from there",
                                other->name);
        const char *other_digest = digest ? digest_of(results, other) : NULL;
        if (other_digest && strcmp(digest, other_digest) == 0)
            return arena_printf(
                arena,
                "its build is byte for byte that of %s, so its profile changed nothing; check that "
                "the compiler gets {profile}, and that the profile is of this program",
                other->name);
    }
    return NULL;
}

Effect effect_with_images(const HarnessResults *results, const HarnessMode *mode, Effect effect,
                          Arena *arena)
{
    const HarnessLaunch *build = NULL;
    for (size_t i = 0; i < results->launches.count; i++)
        if (results->launches.items[i].mode == mode && results->launches.items[i].profiled_methods)
            build = &results->launches.items[i];
    if (!build || effect.kind >= EFFECT_IGNORED)
        return effect;
    Shown methods = show_counted((double)build->profiled_methods, "method");
    if (!build->compiled_with_profile)
        return (Effect){
            EFFECT_IGNORED,
            .reason = arena_printf(arena,
                                   "its R2R images hold profile data, but for none of the %s in "
                                   "its profile; check that the compiler gets {profile}, and "
                                   "that the profile is of this program",
                                   methods.text)};
    const char *held =
        arena_printf(arena, "%s of the %s in its profile were compiled with profile data",
                     show_count((double)build->compiled_with_profile).text, methods.text);
    if (effect.kind == EFFECT_UNCHECKED)
        return (Effect){EFFECT_CONFIRMED, .reason = held};
    effect.reason = arena_printf(arena, "%s; %s", effect.reason, held);
    return effect;
}

static void expect(EffectCheck *check, size_t count, bool wanted, const char *what)
{
    const char *seen = count ? arena_printf(check->arena, "%s %s",
                                            show_counted((double)count, "method").text, what)
                             : arena_printf(check->arena, "no method %s", what);
    if (!count && !coverage_shows_all_r2r(check->coverage)) {
        const Coverage *coverage = check->coverage;
        bool is_cut = !coverage->evidence.rundown_complete || coverage->quality->truncated;
        if (!check->broken.reason)
            check->broken =
                (Effect){EFFECT_UNCONFIRMED,
                         .reason = arena_printf(
                             check->arena, "its trace shows %s, but %s", seen,
                             is_cut ? "lacks its end, where the runtime lists all methods; let the "
                                      "workload return from Main"
                                    : "some of its events are missing; run the plan again"),
                         .lacks_trace_end = is_cut};
    } else if ((count > 0) != wanted) {
        if (check->broken.kind != EFFECT_IGNORED)
            check->broken =
                (Effect){EFFECT_IGNORED,
                         .reason = arena_printf(
                             check->arena,
                             "its trace shows %s; check the mode's command and variables", seen)};
    } else {
        text_separate(&check->held, ", ");
        text_add(&check->held, seen);
    }
}

static void expect_sign(EffectCheck *check, Sign sign, bool wanted)
{
    size_t count = 0;
    for (size_t id = 0; id < check->coverage->trace->methods.count; id++)
        count += (check->coverage->methods[id].kinds & sign.kinds) != 0;
    if (sign.kinds)
        expect(check, count, wanted, arena_printf(check->arena, "with %s code", sign.name));
}

/* The version of a CoreCLR that has no interpreter, whatever the plan says of the platform. */
static const char *runtime_without_interpreter(const Trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const Process *process = &trace->processes.items[i];
        const char *version = trace_text(trace, process->runtime_version);
        if (process->runtime != RUNTIME_MONO && *version &&
            strtol(version, NULL, 10) < FIRST_WITH_INTERPRETER)
            return version;
    }
    return NULL;
}

static bool uses_jit(ModeKind kind)
{
    return kind == MODE_JIT || kind == MODE_TIERED || kind == MODE_NO_PGO;
}

static bool is_mono(const Trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i].runtime == RUNTIME_MONO)
            return true;
    return false;
}

/* What this runtime lacks for the mode, or NULL. */
static const char *lack_of(ModeKind kind, bool interprets, const Coverage *coverage, Arena *arena)
{
    const Platform *platform = &coverage->platform;
    const char *version = runtime_without_interpreter(coverage->trace);
    bool mono = is_mono(coverage->trace);
    if (interprets && version)
        return arena_printf(arena, ".NET %s has no interpreter", version);
    /* The released packs of .NET 11 are built without theirs. */
    if (kind == MODE_INTERPRETER && !mono && platform->code == RUN_TIME_JITTED && !platform->stated)
        return "this runtime used its JIT in spite of DOTNET_InterpMode, so it has no interpreter";
    if (kind == MODE_LAZY_R2R && !mono && platform->code == RUN_TIME_JITTED)
        return "this runtime jits what is not precompiled, so nothing starts interpreted";
    if (mono && (kind == MODE_R2R || kind == MODE_LAZY_R2R))
        return "Mono has no R2R code; its precompiled mode is aot";
    if (!mono && kind == MODE_AOT && coverage->trace->evidence.rundown_complete)
        return "only Mono has AOT code; this runtime's precompiled mode is r2r";
    if (uses_jit(kind) && platform->code == RUN_TIME_INTERPRETED)
        return arena_printf(arena, "this runtime has no JIT (%s)", platform->basis);
    if (mono && (kind == MODE_TIERED || kind == MODE_NO_PGO))
        return "Mono has no tiered JIT";
    return NULL;
}

/* Its reason is NULL when the runtime could run the mode, and a trace could show that. */
static Effect check_runtime(const HarnessMode *mode, const Coverage *coverage, Arena *arena)
{
    const Platform *platform = &coverage->platform;
    bool interprets = mode->kind == MODE_INTERPRETER || mode->kind == MODE_LAZY_R2R ||
                      (mode->shows & KIND_BIT(CODE_INTERPRETED));
    const char *lack = lack_of(mode->kind, interprets, coverage, arena);
    if (lack)
        return (Effect){EFFECT_UNAVAILABLE, .reason = lack};
    bool needs_platform = interprets || (uses_jit(mode->kind) && is_mono(coverage->trace));
    if (needs_platform && platform->code == RUN_TIME_EITHER)
        return (Effect){EFFECT_UNCONFIRMED,
                        .reason =
                            "this runtime reports jitted and interpreted code alike; if you know "
                            "which it ran, give the mode a \"platform\""};
    return (Effect){0};
}

Effect effect_in_trace(const HarnessMode *mode, const Coverage *coverage,
                       const CoverageTotals *totals, Arena *arena)
{
    EffectCheck check = {coverage, .broken = check_runtime(mode, coverage, arena), .arena = arena};
    if (check.broken.reason)
        return check.broken;
    expect_sign(&check, signs[mode->kind].shows, true);
    for (size_t i = 0; i < COUNT_OF(signs[0].lacks); i++)
        expect_sign(&check, signs[mode->kind].lacks[i], false);
    if (mode->kind == MODE_LAZY_R2R ||
        (mode->kind == MODE_R2R && coverage->platform.code == RUN_TIME_INTERPRETED))
        expect(&check, totals->upgraded_methods, mode->kind == MODE_LAZY_R2R,
               "upgraded from the interpreter");
    for (CodeKind kind = 0; kind <= CODE_JIT; kind++) {
        Sign sign = kind == CODE_JIT ? (Sign){JITTED_KINDS, "jitted"}
                                     : (Sign){KIND_BIT(kind), code_kind_name(kind)};
        if (mode->shows & KIND_BIT(kind))
            expect_sign(&check, sign, true);
        if (mode->lacks & KIND_BIT(kind))
            expect_sign(&check, sign, false);
    }
    if (mode->kind == MODE_INTERPRETER && coverage->platform.wasm && is_mono(coverage->trace))
        text_add(&check.held, "; no trace shows whether the jiterpreter ran");
    if (mode->kind == MODE_NO_PGO)
        text_add(&check.held, "; no trace shows whether static PGO data was used");
    if (mode->kind == MODE_JIT && coverage->platform.code == RUN_TIME_EITHER)
        text_add(&check.held, "; no trace tells this from interpreted code, but its variables turn "
                              "the interpreter off");
    if (coverage->platform.stated)
        text_add(&check.held, "; this relies on the plan's \"platform\"");
    Effect confirmed = {EFFECT_CONFIRMED, .reason = arena_strdup(arena, text_str(&check.held))};
    text_free(&check.held);
    return check.broken.reason ? check.broken : confirmed;
}
