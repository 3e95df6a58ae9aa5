#include "model/cse/cse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const cse_way_names[] = {"shim", "checked", "knobs", NULL};
const char *const cse_state_names[] = {"queued",   "running", "done", "duplicate",
                                       "screened", "error",   NULL};

const char *const cse_step_names[] = {"none", "wait",  "prepare", "expand", "compile",
                                      "time", "trial", "rematch", NULL};

CseResults *cse_results_new(void)
{
    CseResults *results = xcalloc(1, sizeof *results);
    results->name = "CSE search";
    results->slots = 1;
    return results;
}

void cse_benchmark_clear(CseBenchmark *benchmark)
{
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        ARRAY_FREE(benchmark->experiments.items[i].launches);
        ARRAY_FREE(benchmark->experiments.items[i].beside);
        ARRAY_FREE(benchmark->experiments.items[i].rematch);
        ARRAY_FREE(benchmark->experiments.items[i].rematch_default);
    }
    ARRAY_FREE(benchmark->experiments);
    ARRAY_FREE(benchmark->hosts);
    ARRAY_FREE(benchmark->places);
    *benchmark = (CseBenchmark){
        .name = benchmark->name, .folder = benchmark->folder, .way = WAY_UNSTATED, .share = NAN};
    for (size_t i = 0; i < CSE_MOST_BITS; i++)
        benchmark->bits[i] = (CseBit){NULL, NAN, NAN, NAN, NAN, NAN};
}

void cse_results_free(CseResults *results)
{
    if (!results)
        return;
    for (size_t i = 0; i < results->all.count; i++)
        cse_benchmark_clear(results->all.items[i]);
    ARRAY_FREE(results->all);
    ARRAY_FREE(results->benchmarks);
    arena_free(&results->arena);
    free(results);
}

CseBenchmark *cse_add_benchmark(CseResults *results, const char *name)
{
    CseBenchmark *benchmark = arena_alloc(&results->arena, sizeof *benchmark);
    benchmark->name = arena_strdup(&results->arena, name);
    cse_benchmark_clear(benchmark);
    ARRAY_PUSH(results->all, benchmark);
    return benchmark;
}

CseExperiment *cse_add_experiment(CseBenchmark *benchmark, uint64_t mask, uint32_t parent)
{
    CseExperiment experiment = {.mask = mask,
                                .has_mask = true,
                                .parent = parent,
                                .original = NO_ID,
                                .code = {.size = NAN, .score = NAN, .cse_count = NAN},
                                .stated_time = NAN,
                                .stated_ratio = NAN};
    ARRAY_PUSH(benchmark->experiments, experiment);
    return &ARRAY_LAST(benchmark->experiments);
}

uint32_t cse_find_mask(const CseBenchmark *benchmark, uint64_t mask)
{
    for (uint32_t i = 0; i < benchmark->experiments.count; i++) {
        const CseExperiment *known = &benchmark->experiments.items[i];
        if (known->has_mask &&
            (known->mask == mask || (known->compiled && known->code.performed == mask)))
            return i;
    }
    return NO_ID;
}

bool cse_has_default_on(const CseBenchmark *benchmark, const char *host)
{
    const CseLaunches *launches = &benchmark->experiments.items[CSE_DEFAULT].launches;
    for (size_t i = 0; i < launches->count; i++)
        if (strcmp(launches->items[i].host, host) == 0)
            return true;
    return false;
}

void cse_widen(CseBenchmark *benchmark, uint64_t mask)
{
    while (benchmark->width < CSE_MOST_BITS && mask >> benchmark->width)
        benchmark->width++;
}

void cse_stop_running(CseResults *results)
{
    results->activity = results->awaited = NULL;
    for (size_t i = 0; i < results->all.count; i++) {
        CseBenchmark *benchmark = results->all.items[i];
        for (size_t at = 0; at < benchmark->experiments.count; at++) {
            CseExperiment *experiment = &benchmark->experiments.items[at];
            experiment->runner = NULL;
            if (experiment->state == CSE_RUNNING)
                experiment->state = CSE_QUEUED;
        }
    }
}

Shown cse_mask_text(uint64_t mask)
{
    Shown shown;
    snprintf(shown.text, sizeof shown.text, "%08" PRIx64, mask);
    return shown;
}

Shown cse_label(const CseBenchmark *benchmark, uint32_t index)
{
    return index == CSE_DEFAULT ? (Shown){"default"}
                                : cse_mask_text(benchmark->experiments.items[index].mask);
}

bool cse_parse_mask(Slice text, uint64_t *mask)
{
    char digits[CSE_MOST_BITS / 4 + 1] = "";
    text = slice_trim(text);
    if (slice_starts(text, "0x") || slice_starts(text, "0X"))
        text = slice_from(text, 2);
    if (!text.len || text.len >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.len);
    *mask = strtoull(digits, NULL, 16);
    return strspn(digits, "0123456789abcdefABCDEF") == text.len;
}

uint64_t cse_low_bits(unsigned count)
{
    return count >= CSE_MOST_BITS ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}
