#include "views/page/query.h"

#include <string.h>

#include "model/core/number.h"

static bool is_choice(const char *choices, const char *value)
{
    for (Slice rest = slice_of(choices); rest.len;
         rest = slice_from(rest, slice_find(rest, "|") + 1))
        if (slice_is(slice_until(rest, slice_find(rest, "|")), value))
            return true;
    return false;
}

/* .NET says assembly where profilers say module, so each stands for the other. */
static const char *as_choice(const Option *option, const char *value)
{
    const char *other = strcmp(value, "module") == 0     ? "assembly"
                        : strcmp(value, "assembly") == 0 ? "module"
                                                         : value;
    return option->kind == VALUE_CHOICE && is_choice(option->choices, other) ? other : value;
}

static bool parse_value(ValueKind kind, const char *text, double *number)
{
    uint64_t whole = 0;
    int64_t ns = 0;
    bool ok = false;
    if (kind == VALUE_WHOLE) {
        ok = parse_whole(text, &whole) && whole <= UINT32_MAX;
        *number = (double)whole;
    } else if (kind == VALUE_TIME) {
        ok = parse_duration(text, &ns);
        *number = (double)ns;
    } else {
        ok = kind == VALUE_PERCENT ? parse_percent(text, number) : parse_decimal(text, number);
    }
    return ok;
}

bool option_check_fraction(const Option *option, const char *value, Error *error)
{
    double number = 0;
    bool is_fraction = option->smaller_is_easier && parse_decimal(value, &number) && number > 0 &&
                       (number < 1 || (number == 1 && strchr(value, '.')));
    return !is_fraction || error_set(error, "--%s %.40s could mean %g%% or %g%%; write one of them",
                                     option->name, value, number, 100 * number);
}

bool option_check(const Option *option, const char *value, Error *error)
{
    static const char *const expected[] = {
        [VALUE_WHOLE] = "a whole number",
        [VALUE_NUMBER] = "a number, such as 1.5",
        [VALUE_PERCENT] = "a percentage, such as 3 or 2.5%",
        [VALUE_TIME] = "a time from the start, such as 1.5s or 200ms",
    };
    double number = 0;
    switch (option->kind) {
    case VALUE_NONE:
        return !*value || error_set(error, "--%s takes no value", option->name);
    case VALUE_TEXT:
        return *value || error_set(error, "--%s needs a %s that is not empty", option->name,
                                   option->value_name);
    case VALUE_CHOICE:
        return is_choice(option->choices, as_choice(option, value)) ||
               error_set(error, "--%s takes %s, not '%.200s'", option->name, option->choices,
                         value);
    default:
        return parse_value(option->kind, value, &number)
                   ? option_check_fraction(option, value, error)
                   : error_set(error, "--%s takes %s, not '%.200s'", option->name,
                               expected[option->kind], value);
    }
}

bool option_is_among(const Option *option, const Option *const *options)
{
    while (*options && *options != option)
        options++;
    return *options != NULL;
}

Query query_copy(const Query *query)
{
    Query copy = {.command = query->command, .on_screen = query->on_screen};
    for (size_t i = 0; i < query->settings.count; i++) {
        Setting setting = query->settings.items[i];
        setting.value = xstrdup(setting.value);
        ARRAY_PUSH(copy.settings, setting);
    }
    return copy;
}

void query_free(Query *query)
{
    for (size_t i = 0; i < query->settings.count; i++)
        free(query->settings.items[i].value);
    ARRAY_FREE(query->settings);
}

bool query_sees(const Query *query, const Setting *setting)
{
    return !setting->owner || strcmp(setting->owner, query->command) == 0;
}

static bool is_of(const Query *query, size_t index, const Option *option)
{
    return query->settings.items[index].option == option &&
           query_sees(query, &query->settings.items[index]);
}

void query_remove(Query *query, size_t index)
{
    Setting *setting = &query->settings.items[index];
    free(setting->value);
    memmove(setting, setting + 1, (--query->settings.count - index) * sizeof *setting);
}

void query_unset(Query *query, const Option *option)
{
    for (size_t i = query->settings.count; i-- > 0;)
        if (is_of(query, i, option))
            query_remove(query, i);
}

void query_set(Query *query, const Option *option, const char *value)
{
    Setting setting = {option, xstrdup(as_choice(option, value)),
                       option->shared ? NULL : query->command};
    for (size_t i = query->settings.count; i-- > 0;)
        if (is_of(query, i, option) &&
            (!option->repeats || strcmp(query->settings.items[i].value, setting.value) == 0))
            query_remove(query, i);
    ARRAY_PUSH(query->settings, setting);
}

const char *query_nth(const Query *query, const Option *option, size_t n)
{
    for (size_t i = 0; i < query->settings.count; i++)
        if (is_of(query, i, option) && n-- == 0)
            return query->settings.items[i].value;
    return NULL;
}

const char *query_text(const Query *query, const Option *option)
{
    return query_nth(query, option, 0);
}

bool query_has(const Query *query, const Option *option)
{
    return query_text(query, option) != NULL;
}

bool query_has_any(const Query *query, const Option *const *options)
{
    while (*options && !query_has(query, *options))
        options++;
    return *options != NULL;
}

bool query_has_gate(const Query *query)
{
    for (size_t i = 0; i < query->settings.count; i++)
        if (query->settings.items[i].option->gate && query_sees(query, &query->settings.items[i]))
            return true;
    return false;
}

bool query_is(const Query *query, const Option *option, const char *choice)
{
    const char *value = query_text(query, option);
    return value && strcmp(value, choice) == 0;
}

double query_number(const Query *query, const Option *option, double fallback)
{
    const char *value = query_text(query, option);
    double number = 0;
    return value && parse_value(option->kind, value, &number) ? number : fallback;
}
