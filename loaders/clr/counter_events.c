/* EventCounters and Metrics events. Their fields are found by name, since each version of the
 * runtime adds some. */
#include <math.h>

#include "loaders/clr/decoder.h"
#include "model/core/number.h"

enum { MOST_PROBLEMS = 20 };

typedef struct {
    Trace *trace;
    Map series_by_identity, descriptions, problems;
    bool metrics_started;
} CounterEvents;

typedef struct {
    const char *name;
    enum { GIVES_VALUE, DESCRIBES, STARTS, TURNS_AWAY, COMPLAINS } purpose;
    SeriesKind kind;
    const char *problem;
} MetricsEvent;

static const MetricsEvent metrics_events[] = {
    {"CounterRateValuePublished", GIVES_VALUE, .kind = SERIES_COUNTER},
    {"UpDownCounterRateValuePublished", GIVES_VALUE, .kind = SERIES_UP_DOWN},
    {"GaugeValuePublished", GIVES_VALUE, .kind = SERIES_GAUGE},
    {"HistogramValuePublished", GIVES_VALUE, .kind = SERIES_HISTOGRAM},
    {"BeginInstrumentReporting", .purpose = DESCRIBES},
    {"InitialInstrumentEnumerationComplete", .purpose = STARTS},
    {"TimeSeriesLimitReached", COMPLAINS,
     .problem = "some series are missing; record again with a larger MaxTimeSeries"},
    {"HistogramLimitReached", COMPLAINS,
     .problem = "some histograms are missing; record again with a larger MaxHistograms"},
    {"Error", COMPLAINS, .problem = "the runtime stopped collecting metrics"},
    {"ObservableInstrumentCallbackError", COMPLAINS,
     .problem = "an instrument's callback threw, so it has gaps"},
    {"MultipleSessionsNotSupportedError", TURNS_AWAY,
     .problem = "another session was collecting metrics; stop it and record again"},
    {"MultipleSessionsConfiguredIncorrectlyError", TURNS_AWAY,
     .problem = "another session was collecting metrics with other limits or another interval; "
                "stop it and record again"},
};

static const MetricsEvent *metrics_event(Slice event)
{
    for (size_t i = 0; i < COUNT_OF(metrics_events); i++)
        if (slice_is(event, metrics_events[i].name))
            return &metrics_events[i];
    return NULL;
}

/* NULL when absent. */
static const char *field(const EventFields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcmp(fields->items[i].name, name) == 0)
            return fields->items[i].value;
    return NULL;
}

static Slice text_field(const EventFields *fields, const char *name)
{
    const char *value = field(fields, name);
    return slice_of(value ? value : "");
}

static NameId name_field(const CounterEvents *events, const EventFields *fields, const char *name)
{
    return names_intern(events->trace->names, text_field(fields, name));
}

/* NAN unless it is a finite number. Some runtimes write it with the culture's decimal comma. */
static double number_of(Slice text)
{
    char plain[64] = "";
    if (text.len >= sizeof plain)
        return NAN;
    memcpy(plain, text.data, text.len);
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    double number = 0;
    return parse_decimal(plain, &number) ? number : NAN;
}

static double number_field(const EventFields *fields, const char *name)
{
    return number_of(text_field(fields, name));
}

/* `instrument` tells apart the instruments of meters that share a name. */
static Series *series_like(CounterEvents *events, Series wanted, NameId instrument)
{
    Counters *counters = &events->trace->counters;
    const uint32_t identity[] = {wanted.process, wanted.provider, wanted.name, wanted.tags,
                                 wanted.unit,    wanted.kind,     instrument};
    uint32_t *index =
        map_slot(&events->series_by_identity, map_hash_bytes(identity, sizeof identity, 0));
    if (*index == NO_ID) {
        *index = (uint32_t)counters->series.count;
        ARRAY_PUSH(counters->series, wanted);
    }
    return &counters->series.items[*index];
}

static bool add_event_counter(CounterEvents *events, Series series, SeriesPoint point,
                              const EventFields *fields)
{
    if (!field(fields, "Name") || (!field(fields, "Increment") && !field(fields, "Count")))
        return false;
    series.name = name_field(events, fields, "Name");
    series.tags = name_field(events, fields, "Metadata");
    series.unit = name_field(events, fields, "DisplayUnits");
    series.description = name_field(events, fields, "DisplayName");
    if (field(fields, "Increment")) {
        series.kind = SERIES_INCREMENT;
        point.value = point.added = number_field(fields, "Increment");
    } else {
        series.kind = SERIES_MEAN;
        point.count = number_field(fields, "Count");
        /* An interval without measurements claims a mean of 0. */
        point.value = point.count > 0 ? number_field(fields, "Mean") : NAN;
    }
    series_add_point(series_like(events, series, 0), point);
    return true;
}

static void read_histogram(const EventFields *fields, SeriesPoint *point)
{
    static const double fractions[QUANTILE_COUNT] = {0.5, 0.95, 0.99};
    for (Slice rest = text_field(fields, "quantiles"); rest.len;
         rest = slice_from(rest, slice_find(rest, ";") + 1)) {
        Slice pair = slice_until(rest, slice_find(rest, ";"));
        size_t equals = slice_find(pair, "=");
        for (size_t i = 0; i < QUANTILE_COUNT; i++)
            if (number_of(slice_until(pair, equals)) == fractions[i])
                point->quantiles[i] = number_of(slice_from(pair, equals + 1));
    }
    point->count = number_field(fields, "count");
    point->added = number_field(fields, "sum");
    point->value = point->count > 0 ? point->added / point->count : point->quantiles[0];
}

static bool add_metric(CounterEvents *events, Series wanted, SeriesPoint point,
                       const EventFields *fields)
{
    if (!field(fields, "rate") && !field(fields, "lastValue") && !field(fields, "quantiles"))
        return false;
    wanted.provider = name_field(events, fields, "meterName");
    wanted.name = name_field(events, fields, "instrumentName");
    wanted.tags = name_field(events, fields, "tags");
    wanted.unit = name_field(events, fields, "unit");
    Series *series = series_like(events, wanted, name_field(events, fields, "instrumentId"));
    if (series->kind == SERIES_HISTOGRAM) {
        read_histogram(fields, &point);
    } else if (series->kind == SERIES_GAUGE) {
        point.value = number_field(fields, "lastValue");
    } else {
        point.added = number_field(fields, "rate");
        point.value = number_field(fields, "value");
        /* Before .NET 8 there is only the change, so the total starts with the recording. */
        if (!field(fields, "value"))
            point.value = (series->points.count ? ARRAY_LAST(series->points).value : 0) +
                          (isnan(point.added) ? 0 : point.added);
    }
    series_add_point(series, point);
    return true;
}

static void add_problem(CounterEvents *events, const char *problem, const EventFields *fields)
{
    Counters *counters = &events->trace->counters;
    if (counters->problems.count == MOST_PROBLEMS)
        return;
    Slice message = text_field(fields, "errorMessage");
    Text text = {0};
    text_printf(&text, "%s%s", problem, message.len ? ": " : "");
    text_add_slice(&text, slice_trim(slice_until(message, slice_find(message, "\n"))));
    NameId name = names_intern(events->trace->names, text_slice(&text));
    text_free(&text);
    if (map_get(&events->problems, name) == NO_ID)
        ARRAY_PUSH(counters->problems, name);
    map_put(&events->problems, name, 0);
}

/* False when the payload lacks what its event must have. */
static bool add_event(CounterEvents *events, const RuntimeEvent *event, const MetricsEvent *metrics,
                      const EventFields *fields)
{
    uint32_t process = event->process;
    SeriesPoint point = {event->time, NAN, NAN, NAN, {NAN, NAN, NAN}};
    if (!metrics)
        return add_event_counter(
            events, (Series){.provider = event->type->provider, .process = process}, point, fields);
    if (metrics->purpose == GIVES_VALUE)
        return add_metric(events, (Series){.process = process, .kind = metrics->kind}, point,
                          fields);
    /* Every session hears when one is turned away. Once ours has started, it was another. */
    events->metrics_started |= metrics->purpose == STARTS;
    if (metrics->purpose == COMPLAINS ||
        (metrics->purpose == TURNS_AWAY && !events->metrics_started))
        add_problem(events, metrics->problem, fields);
    else if (metrics->purpose == DESCRIBES)
        map_put(&events->descriptions,
                map_pair(name_field(events, fields, "meterName"),
                         name_field(events, fields, "instrumentName")),
                name_field(events, fields, "description"));
    return true;
}

static void read_event(void *state, const RuntimeEvent *event, Cursor *payload)
{
    CounterEvents *events = state;
    events->trace = event->trace;
    Slice name = names_slice(event->trace->names, event->type->name);
    const MetricsEvent *metrics = metrics_event(name);
    if (!event->type->fields || !(metrics || slice_is(name, "EventCounters")))
        return;
    Arena arena = {0};
    EventFields fields = {0};
    fields_decode(event->type->fields, *payload, event->pointer_size, &arena, &fields);
    payload->failed = !add_event(events, event, metrics, &fields);
    ARRAY_FREE(fields);
    arena_free(&arena);
}

static void finish(void *state, const Decoded *decoded)
{
    CounterEvents *events = state;
    Counters *counters = &decoded->trace->counters;
    for (size_t i = 0; i < counters->series.count; i++) {
        Series *series = &counters->series.items[i];
        NameId description =
            map_get(&events->descriptions, map_pair(series->provider, series->name));
        if (!series->description && description != NO_ID)
            series->description = description;
    }
    map_free(&events->series_by_identity);
    map_free(&events->descriptions);
    map_free(&events->problems);
}

static const DecoderRow rows[] = {
    {NULL, .name = "EventCounters", .read = read_event},
    {"System.Diagnostics.Metrics", ANY_EVENT, .read = read_event},
};

const EventDecoder counter_decoder = {DECODER_ROWS(rows), sizeof(CounterEvents), finish};
