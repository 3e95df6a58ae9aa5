#include "lab/experiment/prepare.h"

#include <math.h>
#include <string.h>

#include "lab/experiment/ways.h"
#include "lab/shim/shim.h"
#include "model/core/clock.h"

#define BDN_PROVIDER "BenchmarkDotNet.EngineEventSource:0xFFFFFFFF:5"
#define BDN_INTERVAL "WorkloadActual"

typedef struct {
    Lab *lab;
    Target *target;
    Arena arena;
    HotMethod hot; /* without a name when the plan names the method */
    const char *pattern, *listed_as;
    const char *result; /* of the profiled launch, where others may be brief; or NULL */
    double launch_ns;   /* what that launch took, or NaN */
    bool code_varies;
} Preparation;

void prepare_keep_listing(Lab *lab, const Target *target, const char *label, Slice listing)
{
    Arena arena = {0};
    if (listing.len)
        store_write(&lab->store, target->benchmark, arena_printf(&arena, "%s.dasm", label),
                    slice_of(arena_printf(&arena, "%.*s\n", (int)listing.len, listing.data)));
    arena_free(&arena);
}

static bool skip(Preparation *preparation, const char *reason)
{
    cJSON *record = store_record_of("skip", preparation->target->benchmark, NO_ID);
    store_record_add_text(record, "reason", reason);
    store_append(&preparation->lab->store, record);
    return false;
}

/* Its last launch, or NULL if the run is to end. `name` is that of its log. */
static const JobLaunch *run_job(Preparation *preparation, Job job, const char *name, Reply *reply)
{
    job.pairs = false;
    if (!lab_await(preparation->lab, NULL, job, reply, &preparation->arena) ||
        !reply->launches.count)
        return NULL;
    lab_keep_logs(preparation->lab, preparation->target, name, reply);
    return &ARRAY_LAST(reply->launches);
}

/* JitDisasm spells types in a way of its own, so the pattern takes only the innermost name. */
static const char *pattern_for(const char *method, Arena *arena)
{
    Text plain = {0};
    method_name_without_arguments(&plain, slice_of(method));
    RawMethodName raw = method_name_split(text_slice(&plain));
    Slice type = raw.type.len ? raw.type : slice_of("");
    size_t dot = slice_find_last(type, '.');
    type = dot < type.len ? slice_from(type, dot + 1) : type;
    Slice member = raw.member;
    char *pattern = arena_printf(arena, "*%.*s*:*%.*s*", (int)type.len, type.data, (int)member.len,
                                 member.data);
    for (char *c = pattern; *c; c++) /* what JitDisasm would take for its own marks */
        if (strchr(" [](!", *c))
            *c = '*';
    text_free(&plain);
    return pattern;
}

static bool profile(Preparation *preparation)
{
    Lab *lab = preparation->lab;
    const Target *target = preparation->target;
    const PlannedBenchmark *planned = target->planned;
    Arena *arena = &preparation->arena;
    Reply reply;
    Job job = lab_job(lab, target, JOB_PROFILE, arena);
    job.interval = job.is_bdn ? BDN_INTERVAL : planned->interval;
    job.providers = job.is_bdn ? BDN_PROVIDER : planned->providers;
    lab_announce(lab, "profiling %s to find its hottest method", target->name);
    double started_ms = clock_ms();
    const JobLaunch *launch = run_job(preparation, job, "profile", &reply);
    if (launch && (launch->problem || !reply.hot.table))
        lab_give_up(lab, target, reply.launches.items[0].log, "the profiled launch %s",
                    launch->problem ? launch->problem : "left no profile");
    if (!launch || launch->problem || !reply.hot.table)
        return false;
    const HotMethod *hot = &reply.hot;
    lab_add_host(lab, target, &reply);
    store_write(&lab->store, target->benchmark, "hotfunctions.txt", slice_of(hot->table));
    if (hot->samples < FEWEST_PROFILE_SAMPLES)
        return skip(preparation,
                    arena_printf(arena,
                                 "the measured iterations hold only %s; make them longer, or give "
                                 "the \"method\" in the plan",
                                 show_counted(hot->samples, "CPU sample").text));
    if (!hot->name || hot->share < planned->min_share)
        return skip(
            preparation,
            arena_printf(arena, "no Tier-1 method takes %s of the CPU time; %s%s",
                         show_share(planned->min_share).text, hot->leader,
                         job.interval
                             ? ""
                             : "; if that is from the warm-up, give the plan an \"interval\""));
    preparation->hot = *hot;
    if (way_launches_briefly(&lab->plan, target)) {
        preparation->result = launch->result;
        preparation->launch_ns = round((clock_ms() - started_ms) * NS_PER_MS);
    }
    return true;
}

/* How well a listing fits: 0 for not at all. */
static int fit_of(const Preparation *preparation, const Listing *listing)
{
    const char *wanted = preparation->target->planned->method;
    Text name = {0};
    Text plain[2] = {{0}};
    NameParts parts = listing_spell_method(listing->method, &name);
    RawMethodName raw = method_name_split(slice_of(wanted ? wanted : preparation->hot.name));
    /* Two spellings of one method differ in their types, but not up to the parameters. */
    method_name_without_arguments(&plain[0], slice_until(text_slice(&name), parts.parameters));
    method_name_without_arguments(&plain[1],
                                  (Slice){raw.type.len ? raw.type.data : raw.member.data,
                                          raw.type.len + (raw.type.len > 0) + raw.member.len});
    bool same_member = slice_ends(text_slice(&plain[0]), text_str(&plain[1]));
    int fit = 0;
    if (wanted)
        fit = slice_is(listing->method, wanted)                       ? 4
              : method_name_matches(wanted, text_slice(&name), parts) ? 1 + same_member
                                                                      : 0;
    else
        fit = 4 * same_member + 2 * (listing->size == preparation->hot.code_size) +
              slice_is(text_slice(&name), preparation->hot.name);
    text_free(&name);
    text_free(&plain[0]);
    text_free(&plain[1]);
    return fit;
}

static bool is_optimised(const Listing *listing)
{
    return listing_is_final(listing) || slice_is(listing->tier, "Tier1-OSR");
}

static bool choose_method(Preparation *preparation, const JobLaunch *launch)
{
    const Target *target = preparation->target;
    Listings listings = listings_split(slice_of(launch->listing ? launch->listing : ""));
    const char *rival = NULL;
    int best = 0;
    for (size_t i = 0; i < listings.count; i++) {
        const Listing *listing = &listings.items[i];
        int fit = is_optimised(listing) ? fit_of(preparation, listing) : 0;
        const char *name =
            arena_copy(&preparation->arena, listing->method.data, listing->method.len);
        if (fit > best) {
            best = fit;
            preparation->listed_as = name;
            rival = NULL;
        } else if (fit && fit == best && strcmp(name, preparation->listed_as) != 0) {
            rival = name;
        }
    }
    ARRAY_FREE(listings);
    const char *wanted = target->planned->method ? target->planned->method : preparation->hot.name;
    if (!best && launch->problem)
        lab_give_up(preparation->lab, target, launch->log, "the default %s", launch->problem);
    else if (!best)
        lab_give_up(preparation->lab, target, launch->log,
                    "the JIT listed no optimised code for %s; check the name, that it is not "
                    "inlined, and that the benchmark warms up",
                    wanted);
    else if (rival)
        lab_give_up(preparation->lab, target, NULL,
                    "%s could be %s or %s; give one of those as the \"method\"", wanted,
                    preparation->listed_as, rival);
    return best && !rival;
}

/* With the way's own settings, and `extra` if it is not NULL. */
static const JobLaunch *compile(Preparation *preparation, bool stock, const Compiled *as,
                                const char *extra, Reply *reply)
{
    Arena *arena = &preparation->arena;
    Job job = way_job(preparation->lab, preparation->target, JOB_COMPILE, as ? as->method_key : 0,
                      as ? &as->code.performed : NULL, preparation->pattern, arena);
    size_t count = job.variables.count;
    const char **variables = arena_alloc(arena, (count + 2) * sizeof *variables);
    for (size_t i = 0; i < count; i++)
        variables[i] = job.variables.items[i];
    if (extra)
        variables[count++] = extra;
    if (preparation->lab->plan.way == WAY_SHIM && !stock && !as && !extra)
        variables[count++] = SHIM_PLACES "=1";
    job.variables = (Strings){variables, count};
    job.listed_as = preparation->listed_as;
    job.uses_shim &= !stock;
    return run_job(preparation, job,
                   arena_printf(arena, "%s%s-compile",
                                stock ? "stock"
                                : as  ? "default-mask"
                                      : "default",
                                extra ? "-no-pgo" : ""),
                   reply);
}

static bool read_default(Preparation *preparation, const JobLaunch *launch, const uint64_t *mask,
                         Compiled *compiled)
{
    const char *ignored = way_read(preparation->lab, preparation->listed_as, launch, mask, compiled,
                                   &preparation->arena);
    if (ignored)
        lab_give_up(preparation->lab, preparation->target, launch->log, "%s", ignored);
    else if (!compiled->code.hash && preparation->listed_as)
        lab_give_up(preparation->lab, preparation->target, launch->log,
                    "with the shim, the default %s",
                    launch->problem ? launch->problem : "gave no listing");
    return !preparation->target->benchmark->error;
}

static uint64_t stock_hash(const Preparation *preparation, const JobLaunch *launch)
{
    Listings listings = listings_split(slice_of(launch->listing ? launch->listing : ""));
    const Listing *listing = listings_last(&listings, preparation->listed_as);
    uint64_t hash = listing ? listing_hash(listing) : 0;
    ARRAY_FREE(listings);
    return hash;
}

/* The shim must give the stock listing, both when it only watches and when it is given the mask
 * that it saw. Returns false if that could not be tried. */
static bool try_shim(Preparation *preparation, const JobLaunch *stock, const char *extra,
                     Compiled *watched, bool *agrees)
{
    Reply reply;
    Compiled masked;
    const JobLaunch *launch = compile(preparation, false, NULL, extra, &reply);
    if (!launch || !read_default(preparation, launch, NULL, watched))
        return false;
    launch = compile(preparation, false, watched, extra, &reply);
    if (!launch || !read_default(preparation, launch, &watched->code.performed, &masked))
        return false;
    *agrees = watched->code.hash == stock_hash(preparation, stock) &&
              masked.code.hash == watched->code.hash;
    return true;
}

static bool check_shim(Preparation *preparation, const JobLaunch *stock, Compiled *compiled)
{
    static const char no_pgo[] = "DOTNET_TieredPGO=0";
    bool agrees = false;
    if (!try_shim(preparation, stock, NULL, compiled, &agrees))
        return false;
    if (agrees)
        return true;
    /* Dynamic PGO can lay a method out differently in each launch, with no shim to blame. */
    Reply reply;
    Compiled steady;
    preparation->code_varies = true;
    stock = compile(preparation, true, NULL, no_pgo, &reply);
    if (!stock || !try_shim(preparation, stock, no_pgo, &steady, &agrees))
        return false;
    if (!agrees)
        lab_give_up(preparation->lab, preparation->target, NULL,
                    "the shim does not give the stock listing, so it cannot be trusted with this "
                    "JIT; set \"vary\" to \"checked\" or \"knobs\"");
    return agrees;
}

static bool find_default(Preparation *preparation, Compiled *compiled)
{
    Lab *lab = preparation->lab;
    const char *named = preparation->target->planned->method;
    bool uses_shim = lab->plan.way == WAY_SHIM;
    const char *method = named ? named : profile(preparation) ? preparation->hot.name : NULL;
    if (!method)
        return false;
    Text spelled = {0};
    if (named && strchr(named, ':'))
        listing_spell_method(slice_of(named), &spelled);
    preparation->pattern = pattern_for(spelled.len ? spelled.data : method, &preparation->arena);
    text_free(&spelled);
    lab_announce(lab, "compiling %s with the JIT's default CSEs", preparation->target->name);
    Reply reply;
    const JobLaunch *launch = compile(preparation, uses_shim, NULL, NULL, &reply);
    if (!launch || !choose_method(preparation, launch))
        return false;
    lab_add_host(lab, preparation->target, &reply);
    if (uses_shim ? !check_shim(preparation, launch, compiled)
                  : !read_default(preparation, launch, NULL, compiled))
        return false;
    prepare_keep_listing(lab, preparation->target, "default", compiled->listing.text);
    return compiled->code.offered ||
           skip(preparation, arena_printf(&preparation->arena, "%s has no CSE candidates", method));
}

static void record_default(Preparation *preparation, const Compiled *compiled)
{
    const CseBenchmark *benchmark = preparation->target->benchmark;
    cJSON *record = store_record_of("default", benchmark, NO_ID);
    Text name = {0};
    if (preparation->listed_as) {
        Slice tier = compiled->listing.tier;
        listing_spell_method(compiled->listing.method, &name);
        store_record_add_text(record, "method",
                              preparation->hot.name ? preparation->hot.name : name.data);
        store_record_add_text(record, "listed_as", preparation->listed_as);
        store_record_add_text(record, "pattern", preparation->pattern);
        store_record_add_text(record, "tier", arena_copy(&preparation->arena, tier.data, tier.len));
        store_record_add_hex(record, "method_key", compiled->method_key);
    }
    store_record_add_number(record, "share", preparation->hot.name ? preparation->hot.share : NAN);
    if (preparation->code_varies)
        cJSON_AddTrueToObject(record, "code_varies");
    store_record_add_text(record, "result", preparation->result);
    store_record_add_number(record, "took_ns", preparation->launch_ns);
    ways_record_add_code(record, benchmark, compiled);
    ways_record_add_places(record, compiled, &preparation->arena);
    store_append(&preparation->lab->store, record);
    text_free(&name);
}

void prepare_default(Lab *lab, Target *target)
{
    Preparation preparation = {lab, .target = target, .launch_ns = NAN};
    Compiled compiled;
    /* Knobs that all act on the whole process need no method, nor even .NET. */
    bool needs_method =
        lab->plan.way != WAY_KNOBS || target->planned->method ||
        way_process_bits(&lab->plan) != cse_low_bits((unsigned)lab->plan.knob_count);
    if (needs_method ? find_default(&preparation, &compiled)
                     : read_default(&preparation, &(JobLaunch){0}, NULL, &compiled))
        record_default(&preparation, &compiled);
    else if (target->benchmark->skipped)
        lab_announce(lab, "%s", "");
    arena_free(&preparation.arena);
}
