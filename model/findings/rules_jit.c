/* Rules on code that waits for the JIT. */
#include "model/findings/rules.h"
#include "model/method/source_name.h"

enum { FEWEST_REPEATS = 20 };

static bool delays_its_caller(const SampleCursor *compilation)
{
    return !compilation->detail;
}

/* How many of the site's compilations were of a method whose name, but for numbers, it had already.
 */
static double count_repeats(Examination *exam, const CostProfile *profile, CenterId site)
{
    Names *seen = names_new();
    Text plain = {0};
    double count = 0;
    for (size_t i = 0; i < profile->by_label.count; i++) {
        const LabelCost *cost = &profile->by_label.items[i];
        MethodId method = sites_method_at(&exam->sites, cost->stack);
        if (method == NO_ID || sites_center_of(&exam->sites, method) != site)
            continue;
        text_clear(&plain);
        source_name_without_numbers(&plain, names_slice(exam->trace->names, cost->label));
        names_intern(seen, text_slice(&plain));
        count += cost->tally.count;
    }
    count -= (double)names_count(seen) - 1;
    text_free(&plain);
    names_free(seen);
    return count;
}

void rules_repeated_compilation(Examination *exam)
{
    const Measure *jit = trace_events_measure(exam->trace, MEASURE_JIT);
    if (jit->samples.count < FEWEST_REPEATS)
        return;
    CostProfile profile =
        cost_profile(exam->trace, jit, exam->scope, (ProfileRules){.keeps = delays_its_caller});
    SiteCosts sites = sites_of_events(&exam->sites, &profile);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight * NS_PER_MS);
         i++) {
        const SiteCost *site = &sites.items[i];
        double repeats = count_repeats(exam, &profile, site->center);
        if (repeats < FEWEST_REPEATS || 2 * repeats < site->count)
            continue;
        exam->recompiling += site->weight * NS_PER_MS;
        rule_report(exam, (FindingSite){site->method, .measure = jit}, site->weight * NS_PER_MS,
                    "makes the JIT compile the same code over and over, %s times",
                    show_count(site->count).text)
            ->detail = arena_printf(exam->arena, "One of those methods is %s.",
                                    trace_text(exam->trace, site->label));
    }
    ARRAY_FREE(sites);
    cost_profile_free(&profile);
}

/* NULL where precompiling was done already, or is switched off: only coverage can say more. */
static const char *how_to_precompile(const Examination *exam)
{
    const Trace *trace = exam->trace;
    uint32_t process = scope_sole_process(exam->scope, trace);
    RuntimeKind runtime =
        process == NO_ID ? RUNTIME_UNKNOWN : trace->processes.items[process].runtime;
    if (runtime == RUNTIME_FRAMEWORK)
        return "Precompile the program with NGen.";
    if (runtime == RUNTIME_MONO)
        return "Precompile the program with -p:RunAOTCompilation=true.";
    bool uses_r2r = false;
    for (size_t i = 0; i < trace->modules.count; i++)
        uses_r2r |= trace->modules.items[i].r2r;
    for (size_t i = 0; i < trace->versions.count; i++) {
        const CodeVersion *version = &trace->versions.items[i];
        const Module *module = trace_module_of(trace, &trace->methods.items[version->method]);
        if (exam->is_users[version->method] &&
            (version->kind == CODE_R2R || (module && module->r2r)))
            return NULL;
    }
    return uses_r2r ? "Precompile the program: publish with -p:PublishReadyToRun=true." : NULL;
}

void rules_slow_startup(Examination *exam)
{
    const Trace *trace = exam->trace;
    double compiling = 0;
    SiteCosts sites = rule_sites(exam, MEASURE_JIT, delays_its_caller, &compiling);
    double cost = compiling * NS_PER_MS - exam->recompiling;
    double count = 0;
    size_t loaded = 0;
    /* With or without a stack, as `compiling` is. */
    FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, MEASURE_JIT)->samples)
        count += scope_has_sample(exam->scope, &sample) && delays_its_caller(&sample);
    for (size_t i = 0; i < trace->modules.count; i++)
        loaded += exam->scope->processes[trace->modules.items[i].process] &&
                  trace->modules.items[i].loaded != TIME_UNKNOWN;
    if (rule_is_notable(exam, cost) && 10 * cost >= exam->diagnosis->elapsed &&
        exam->recompiling == 0) {
        bool has_main = sites.count && 2 * sites.items[0].weight > compiling;
        TraceFinding *finding =
            rule_report(exam,
                        (FindingSite){has_main ? sites.items[0].method : NO_ID,
                                      .measure = trace_events_measure(trace, MEASURE_JIT)},
                        cost, "%s for the JIT to compile %s",
                        has_main                                          ? "waits"
                        : scope_evidence(exam->scope, trace).from_startup ? "Startup waits"
                                                                          : "Warm-up waits",
                        show_counted(count, "method").text);
        const char *remedy = how_to_precompile(exam);
        finding->remedy = remedy ? remedy : finding->remedy;
        if (loaded)
            finding->detail = arena_printf(exam->arena, "%zu %s loaded meanwhile.", loaded,
                                           loaded == 1 ? "assembly was" : "assemblies were");
    }
    ARRAY_FREE(sites);
}
