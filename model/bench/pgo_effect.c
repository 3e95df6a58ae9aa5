#include "model/bench/pgo_effect.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* -1 when the job does not set it. */
static int knob_of(const BenchJob *job, const char *knob)
{
    for (size_t i = 0; i < job->environment.count; i++) {
        const BenchSetting *setting = &job->environment.items[i];
        bool is_knob = strncasecmp(setting->name, "DOTNET_", strlen("DOTNET_")) == 0 ||
                       strncasecmp(setting->name, "COMPlus_", strlen("COMPlus_")) == 0;
        if (is_knob && strcasecmp(strchr(setting->name, '_') + 1, knob) == 0)
            return strtoul(setting->value, NULL, 16) != 0;
    }
    return -1;
}

bool pgo_effect_job_turns_off(const BenchJob *job)
{
    return knob_of(job, "TieredPGO") == 0 || knob_of(job, "JitDisablePGO") == 1;
}

bool pgo_effect_job_keeps_static(const BenchJob *job)
{
    return knob_of(job, "TieredPGO") == 0 && knob_of(job, "JitDisablePGO") != 1 &&
           knob_of(job, "ReadyToRun") != 0;
}

void pgo_study_add(PgoStudy *study, const BenchSeries *series, int build, int pgo)
{
    const BenchCase *first = series->first;
    uint64_t runtime = map_hash_bytes(first->job->runtime, strlen(first->job->runtime), 0);
    uint32_t *index =
        map_slot(&study->case_by_name, map_hash_bytes(first->name, strlen(first->name), runtime));
    if (*index == NO_ID) {
        *index = (uint32_t)study->cases.count;
        ARRAY_PUSH(study->cases, (PgoCase){.first = first});
    }
    PgoCase *item = &study->cases.items[*index];
    item->ambiguous |= item->series[build][pgo] != NULL;
    item->series[build][pgo] = series;
}

static BenchJudgement judge(const PgoCase *item, const BenchSeries *subject,
                            const BenchSeries *base, const BenchRules *rules, size_t comparisons)
{
    if (item->ambiguous || !subject || !base || !subject->launches.count || !base->launches.count)
        return (BenchJudgement){BENCH_FAILED, .ratio = NAN, .low = NAN, .high = NAN};
    return bench_judge(subject->launches, base->launches, rules, comparisons);
}

/* A product of powers of independent ratios: on logarithms, their errors add in quadrature. */
typedef struct {
    double sum, below, above;
} LogProduct;

static void multiply(LogProduct *product, const BenchJudgement *factor, int power)
{
    double below = log(factor->ratio / factor->low);
    double above = log(factor->high / factor->ratio);
    product->sum += power * log(factor->ratio);
    product->below += pow(power > 0 ? below : above, 2);
    product->above += pow(power > 0 ? above : below, 2);
}

static Ratio root_of(const LogProduct *product, size_t degree)
{
    double n = degree ? (double)degree : NAN;
    return (Ratio){exp(product->sum / n), exp((product->sum - sqrt(product->below)) / n),
                   exp((product->sum + sqrt(product->above)) / n)};
}

static bool moved(const BenchJudgement *judgement)
{
    return judgement->change == BENCH_SLOWER || judgement->change == BENCH_FASTER;
}

static ChangeSource source_of(const PgoCase *item, const BenchRules *rules)
{
    const BenchJudgement *on = &item->change[PGO_ON];
    const BenchJudgement *off = &item->change[PGO_OFF];
    const Ratio *rest = &item->from_profile;
    if (on->change == BENCH_FAILED || off->change == BENCH_FAILED)
        return FROM_UNMEASURED;
    bool differs =
        (rest->low > 1 || rest->high < 1) && fabs(log(rest->value)) > log(1 + rules->threshold);
    if (off->change == BENCH_SAME)
        return on->change == BENCH_SAME ? FROM_NOTHING
               : moved(on) && differs   ? FROM_PROFILE
                                        : FROM_UNSURE;
    if (!moved(off))
        return FROM_UNSURE;
    if (differs)
        return FROM_BOTH;
    /* The code has to account for most of it, wherever in its interval the rest lies. */
    double most_left = fmax(fabs(log(rest->low)), fabs(log(rest->high)));
    return on->change == off->change && most_left < fabs(log(off->ratio)) ? FROM_CODE : FROM_UNSURE;
}

void pgo_study_judge(PgoStudy *study, const BenchRules *rules)
{
    LogProduct overall[SIDE_COUNT] = {0};
    size_t count = study->cases.count;
    for (size_t i = 0; i < count; i++) {
        PgoCase *item = &study->cases.items[i];
        for (int build = 0; build < SIDE_COUNT; build++) {
            const BenchSeries *const *series = item->series[build];
            item->effect[build] = judge(item, series[PGO_ON], series[PGO_OFF], rules, count);
            if (isnan(item->effect[build].ratio))
                continue;
            multiply(&overall[build], &item->effect[build], 1);
            study->effects[build].cases++;
            study->effects[build].faster += item->effect[build].change == BENCH_FASTER;
            study->effects[build].slower += item->effect[build].change == BENCH_SLOWER;
        }
        LogProduct rest = {0};
        for (int pgo = 0; pgo < SWITCH_COUNT; pgo++) {
            item->change[pgo] = judge(item, item->series[SIDE_SUBJECT][pgo],
                                      item->series[SIDE_BASE][pgo], rules, count);
            multiply(&rest, &item->change[pgo], pgo == PGO_ON ? 1 : -1);
        }
        item->from_profile = root_of(&rest, 1);
        item->source = source_of(item, rules);
        study->sources[item->source]++;
    }
    for (int build = 0; build < SIDE_COUNT; build++)
        study->effects[build].ratio = root_of(&overall[build], study->effects[build].cases);
}

void pgo_study_free(PgoStudy *study)
{
    ARRAY_FREE(study->cases);
    map_free(&study->case_by_name);
}

const char *change_source_name(ChangeSource source)
{
    static const char *const names[FROM_COUNT] = {"profile", "both", "code", "unsure", "none"};
    return names[source];
}
