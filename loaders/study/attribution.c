/* An attribution gate: its cells, each of which has the gate's keys where it sets none. */
#include <string.h>

#include "loaders/study/reader.h"
#include "model/core/sort.h"

#define USUAL_TOLERANCE 0.03
#define USUAL_MAX_EFFECT 0.10
#define USUAL_MIN_RATIO 2

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    StudyReader *reader;
    const cJSON *cell, *gate;
    const char *place;
    StudyInput defaults; /* of its traces */
} CellReader;

static const cJSON *holder_of(const CellReader *from, const char *key)
{
    return json_member(from->cell, key) ? from->cell : from->gate;
}

/* NULL when it is missing. */
static const cJSON *open_section(const CellReader *from, const char *key, const char *const *keys)
{
    Strict *strict = &from->reader->strict;
    const cJSON *section = json_member(holder_of(from, key), key);
    strict->place = arena_printf(strict->arena, "%s: \"%s\"", from->place, key);
    if (section)
        strict_keys(strict, section, keys);
    return strict->failed ? NULL : section;
}

static InputRefs read_refs(StudyReader *reader, const cJSON *value, const StudyInput *defaults)
{
    StudyInputs inputs = study_read_inputs(reader, value);
    return study_adopt_inputs(reader, &inputs, defaults);
}

/* Its inputs are the section's, unless it has its own. */
static StudyLevel read_level(StudyReader *reader, const cJSON *item, const cJSON *section,
                             const StudyInput *defaults)
{
    const cJSON *inputs = json_member(json_member(item, "inputs") ? item : section, "inputs");
    StudyLevel level = {.inputs = read_refs(reader, inputs, defaults)};
    level.condition = strict_text(&reader->strict, item, "condition", NULL);
    if (!level.inputs.count)
        strict_fail(&reader->strict, "\"inputs\" is missing; name the files of its runs");
    return level;
}

static int by_amount(const void *a, const void *b)
{
    return COMPARE(((const StudyLevel *)a)->amount, ((const StudyLevel *)b)->amount);
}

static StudyLevels read_levels(const CellReader *from, const cJSON *section, bool of_duty)
{
    Strict *strict = &from->reader->strict;
    const char *key = of_duty ? "level" : "dose";
    const cJSON *list = strict_array(strict, section, of_duty ? "levels" : "doses");
    StudyLevel *levels =
        arena_alloc(strict->arena, (size_t)cJSON_GetArraySize(list) * sizeof *levels);
    size_t count = 0;
    for (const cJSON *item = json_items(list); item && !strict->failed; item = item->next) {
        strict_keys(strict, item,
                    of_duty ? KEYS("level", "inputs") : KEYS("dose", "inputs", "condition"));
        strict_require(strict, item, KEYS(key));
        levels[count] =
            read_level(from->reader, item, section, of_duty ? &from->defaults : &NO_DEFAULTS);
        levels[count++].amount = strict_number(strict, item, key, 0);
    }
    qsort(levels, count, sizeof *levels, by_amount);
    for (size_t i = 1; i < count; i++)
        if (levels[i].amount == levels[i - 1].amount)
            strict_fail(strict, "%s %g is given twice; list all its inputs in one", key,
                        levels[i].amount);
    return (StudyLevels){levels, count};
}

static void read_duty(const CellReader *from, StudyCell *cell)
{
    Strict *strict = &from->reader->strict;
    const cJSON *section = open_section(from, "duty", KEYS("center", "levels"));
    if (!section)
        return;
    strict_require(strict, section, KEYS("center", "levels"));
    cell->duty_center = strict_text(strict, section, "center", "");
    cell->duty = read_levels(from, section, true);
}

static CounterControl read_counter_control(const CellReader *from, const char *key)
{
    Strict *strict = &from->reader->strict;
    const cJSON *section =
        open_section(from, key, KEYS("counter", "per", "low", "high", "min-ratio", "optional"));
    CounterControl control = {.waiver = strict_text(strict, section, "optional", NULL)};
    if (!section || (control.waiver && cJSON_GetArraySize(section) == 1))
        return control;
    strict_require(strict, section, KEYS("counter", "low", "high"));
    control.counter = strict_text(strict, section, "counter", "");
    control.per = strict_text(strict, section, "per", NULL);
    control.low = read_refs(from->reader, json_member(section, "low"), &from->defaults);
    control.high = read_refs(from->reader, json_member(section, "high"), &from->defaults);
    control.min_ratio = strict_number(strict, section, "min-ratio", USUAL_MIN_RATIO);
    if (control.min_ratio <= 1)
        strict_fail(strict, "\"min-ratio\" takes a number above 1");
    return control;
}

static void read_sensitivity(const CellReader *from, StudyCell *cell)
{
    Strict *strict = &from->reader->strict;
    const cJSON *section =
        open_section(from, "sensitivity", KEYS("inputs", "doses", "sentinels", "tolerance"));
    cell->tolerance = strict_percent(strict, section, "tolerance", USUAL_TOLERANCE);
    if (!section)
        return;
    strict_require(strict, section, KEYS("doses"));
    cell->sentinels = values_read_words(from->reader, section, "sentinels");
    cell->doses = read_levels(from, section, false);
}

static StudyLevel read_profiler_side(const CellReader *from, const cJSON *section, const char *key)
{
    Strict *strict = &from->reader->strict;
    const cJSON *side = json_member(section, key);
    if (!cJSON_IsObject(side))
        strict_fail(strict, "\"%s\" takes an object, such as {\"condition\": \"profiler-%s\"}", key,
                    key);
    strict_keys(strict, side, KEYS("inputs", "condition"));
    return read_level(from->reader, side, section, &NO_DEFAULTS);
}

static void read_observer(const CellReader *from, StudyCell *cell)
{
    Strict *strict = &from->reader->strict;
    const cJSON *section =
        open_section(from, "observer", KEYS("inputs", "workload", "on", "off", "max-effect"));
    cell->max_effect = strict_percent(strict, section, "max-effect", USUAL_MAX_EFFECT);
    if (!section)
        return;
    cell->observed = strict_text(strict, section, "workload", cell->target);
    cell->profiler_on = read_profiler_side(from, section, "on");
    cell->profiler_off = read_profiler_side(from, section, "off");
}

static StudySettings read_factors(StudyReader *reader, const cJSON *cell)
{
    const cJSON *object = json_member(cell, "factors");
    StudySettings factors = {0};
    if (cJSON_IsObject(object))
        factors = values_read_settings(reader, object, NULL, NULL, NULL);
    bool plain = factors.count && factors.count == (size_t)cJSON_GetArraySize(object);
    for (size_t i = 0; i < factors.count; i++)
        plain &= factors.items[i].value != NULL;
    if (!plain)
        strict_fail(&reader->strict,
                    "a cell needs \"factors\", such as {\"workload\": \"emit\", \"fan-out\": 4}");
    return factors;
}

static StudyCell read_cell(CellReader *from)
{
    StudyReader *reader = from->reader;
    Strict *strict = &reader->strict;
    StudyInput of_gate = study_read_defaults(reader, from->gate, &NO_DEFAULTS);
    from->defaults = study_read_defaults(reader, from->cell, &of_gate);
    StudyCell cell = {.settings = values_read_settings(reader, from->cell, from->gate,
                                                       study_gate_keys, study_attribution_keys)};
    const cJSON *named = json_member(holder_of(from, "inputs"), "inputs");
    StudyInputs replicates =
        named ? study_read_inputs(reader, named) : study_declared_inputs(reader, false);
    cell.replicates = study_adopt_inputs(reader, &replicates, &from->defaults);
    if (!cell.replicates.count)
        strict_fail(strict, "\"inputs\" is missing; name a trace of each build");
    cell.target = strict_text(strict, holder_of(from, "target"), "target", NULL);
    read_duty(from, &cell);
    cell.branch = read_counter_control(from, "branch");
    cell.memory = read_counter_control(from, "memory");
    read_sensitivity(from, &cell);
    read_observer(from, &cell);
    return cell;
}

static void check_factors(Strict *strict, const StudyCell *cells, size_t last)
{
    StudySettings own = cells[last].factors;
    for (size_t other = 0; other < last && !strict->failed; other++) {
        bool same_names = own.count == cells[other].factors.count;
        bool same_values = true;
        for (size_t i = 0; i < own.count; i++) {
            const char *value = study_setting(cells[other].factors, own.items[i].key);
            same_names &= value != NULL;
            same_values &= value && strcmp(value, own.items[i].value) == 0;
        }
        if (!same_names)
            strict_fail(strict, "its factors have other names than those of cell %zu; use the same",
                        other + 1);
        else if (same_values)
            strict_fail(strict, "cell %zu has the same factors; merge the two", other + 1);
    }
}

void study_read_attribution(StudyReader *reader, const cJSON *object, StudyGate *gate)
{
    static const char *const of_the_gate[] = {"name", "command", "hypothesis", "cells", "require"};
    Strict *strict = &reader->strict;
    const char *place = strict->place;
    const cJSON *list = strict_array(strict, object, "cells");
    const cJSON *item = json_items(list);
    if (json_member(object, "base") || json_member(object, "factors"))
        strict_fail(strict, "an attribution gate has no \"base\", and \"factors\" belong to one of "
                            "its \"cells\"");
    gate->scoped_by_input = true;
    gate->needs_one_cell = strict_choice(strict, object, "require", KEYS("all", "any"), 0);
    size_t count = MAX((size_t)cJSON_GetArraySize(list), 1U);
    StudyCell *cells = arena_alloc(strict->arena, count * sizeof *cells);
    gate->cells = cells;
    for (size_t i = 0; i < count && !strict->failed; i++, item = item ? item->next : NULL) {
        CellReader from = {reader, item, object, .place = place};
        if (item)
            from.place = arena_printf(strict->arena, "%s: cell %zu", place, i + 1);
        strict->place = from.place;
        StudySettings factors = item ? read_factors(reader, item) : (StudySettings){0};
        for (size_t key = 0; key < COUNT_OF(of_the_gate); key++)
            if (json_member(item, of_the_gate[key]))
                strict_fail(strict, "\"%s\" belongs to the gate; move it there", of_the_gate[key]);
        if (strict->failed)
            return;
        cells[gate->cell_count++] = read_cell(&from);
        cells[i].factors = factors;
        strict->place = from.place;
        check_factors(strict, cells, i);
    }
}
