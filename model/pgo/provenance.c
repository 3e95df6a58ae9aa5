#include "model/pgo/provenance.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "model/pgo/audit.h"

enum { SECONDS_PER_DAY = 86400 };

static bool take_digits(const char **text, int count, int *value)
{
    *value = 0;
    for (int i = 0; i < count; i++) {
        if ((*text)[i] < '0' || (*text)[i] > '9')
            return false;
        *value = *value * 10 + ((*text)[i] - '0');
    }
    *text += count;
    return true;
}

static bool take_one_of(const char **text, const char *characters)
{
    bool found = **text && strchr(characters, **text);
    *text += found;
    return found;
}

static int64_t moment_of(struct tm wanted)
{
    struct tm normal = wanted;
    time_t moment = timegm(&normal);
    bool exists = normal.tm_mon == wanted.tm_mon && normal.tm_mday == wanted.tm_mday &&
                  normal.tm_hour == wanted.tm_hour && normal.tm_min == wanted.tm_min;
    return exists ? (int64_t)moment : NO_MOMENT;
}

static bool take_time(const char **text, struct tm *time, int *offset)
{
    if (!take_digits(text, 2, &time->tm_hour) || !take_one_of(text, ":") ||
        !take_digits(text, 2, &time->tm_min) ||
        (take_one_of(text, ":") && !take_digits(text, 2, &time->tm_sec)))
        return false;
    if (take_one_of(text, "."))
        *text += strspn(*text, "0123456789");
    take_one_of(text, " ");
    int sign = **text == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (take_one_of(text, "Zz") || !take_one_of(text, "+-"))
        return true;
    if (!take_digits(text, 2, &hours))
        return false;
    take_one_of(text, ":");
    take_digits(text, 2, &minutes);
    *offset = sign * (hours * 60 + minutes) * 60;
    return true;
}

bool provenance_parse_moment(const char *text, int64_t *moment)
{
    struct tm time = {0};
    int offset = 0;
    if (!take_digits(&text, 4, &time.tm_year) || !take_one_of(&text, "-") ||
        !take_digits(&text, 2, &time.tm_mon) || !take_one_of(&text, "-") ||
        !take_digits(&text, 2, &time.tm_mday) ||
        (take_one_of(&text, "Tt ") && !take_time(&text, &time, &offset)) || *text)
        return false;
    time.tm_year -= 1900;
    time.tm_mon--;
    int64_t local = moment_of(time);
    if (local != NO_MOMENT)
        *moment = local - offset;
    return local != NO_MOMENT;
}

Shown provenance_show_moment(int64_t moment)
{
    Shown shown = {""};
    struct tm time;
    if (moment != NO_MOMENT && gmtime_r(&(time_t){(time_t)moment}, &time))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%SZ", &time);
    return shown;
}

Shown provenance_show_day(int64_t moment)
{
    Shown shown = provenance_show_moment(moment);
    shown.text[strcspn(shown.text, "T")] = '\0';
    return shown;
}

double provenance_days_between(int64_t from, int64_t to)
{
    return from == NO_MOMENT || to == NO_MOMENT ? NAN
                                                : ((double)to - (double)from) / SECONDS_PER_DAY;
}

/* The last number but one is year * 1000 + month * 50 + day. */
int64_t provenance_moment_of_version(const char *version)
{
    Slice text = slice_of(version);
    Slice label = slice_from(text, slice_find(text, "-"));
    label = slice_until(label, slice_find_last(label, '.'));
    Slice stamp = slice_from(label, slice_find_last(label, '.') + 1);
    int number = 0;
    if (stamp.len != 5 || !take_digits(&stamp.data, 5, &number))
        return NO_MOMENT;
    return moment_of((struct tm){
        .tm_year = 100 + number / 1000, .tm_mon = number % 1000 / 50 - 1, .tm_mday = number % 50});
}

void provenance_describe_history(ProfileHistory *history, ProfileUpdate *update,
                                 const Profile *profile, const Profile *previous)
{
    Text text = {0};
    provenance_describe_collection(profile, &text);
    update->collection = arena_strdup(&history->arena, text_str(&text));
    if (profile->sha256.text)
        update->sha256 = arena_strdup(&history->arena, profile->sha256.text);
    update->methods = (double)profile->totals.methods;
    update->with_data = (double)profile->totals.with_data;
    text_clear(&text);
    Text unsaid = {0};
    if (previous) {
        update->is_compared = true;
        update->similarity = pgo_similarity(profile, previous);
        provenance_difference(previous, profile, &text, &unsaid);
    }
    update->change = text.len ? arena_strdup(&history->arena, text_str(&text)) : NULL;
    update->unsaid = unsaid.len ? arena_strdup(&history->arena, text_str(&unsaid)) : NULL;
    text_free(&text);
    text_free(&unsaid);
}

static const char *counters_of(const Profile *profile)
{
    const ProfileTotals *totals = &profile->totals;
    bool wide = totals->with_blocks_64 || totals->with_edges_64;
    if (totals->with_edges && totals->with_blocks)
        return wide ? "64-bit edge and block counts" : "edge and block counts";
    if (totals->with_edges)
        return wide ? "64-bit edge counts" : "edge counts";
    if (totals->with_blocks)
        return wide ? "64-bit block counts" : "block counts";
    return totals->with_data ? "histograms only" : "no counts";
}

void provenance_describe_collection(const Profile *profile, Text *out)
{
    const char *parts[] = {profile->runtime.text, profile->os.text, profile->architecture.text};
    const char *separator = ", ";
    text_add(out, counters_of(profile));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]) {
            text_printf(out, "%s%s", separator, parts[i]);
            separator = " ";
        }
    }
}

/* ".NET 10" of ".NET 10.0.12"; empty when the text has no version. */
static Slice major_version(const char *runtime)
{
    Slice text = slice_of(runtime);
    size_t digit = strcspn(runtime, "0123456789");
    return slice_until(text, digit < text.len ? digit + strspn(runtime + digit, "0123456789") : 0);
}

static bool runtimes_differ(const char *before, const char *after)
{
    Slice old = major_version(before);
    Slice new = major_version(after);
    if (old.len && new.len)
        return !slice_equal(old, new);
    return !old.len && !new.len &&strcasecmp(before, after) != 0;
}

void provenance_difference(const Profile *before, const Profile *after, Text *out, Text *unsaid)
{
    const struct {
        const char *name, *before, *after;
    } facts[] = {
        {"runtime version", before->runtime.text, after->runtime.text},
        {"OS", before->os.text, after->os.text},
        {"architecture", before->architecture.text, after->architecture.text},
        {"counters", counters_of(before), counters_of(after)},
    };
    bool has_versions = profile_runtime_major(before) && profile_runtime_major(after);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        bool is_said = facts[i].before && facts[i].after;
        if (is_said && (i ? strcasecmp(facts[i].before, facts[i].after) != 0
                          : runtimes_differ(facts[i].before, facts[i].after))) {
            text_separate(out, "; ");
            text_printf(out, "%s to %s", facts[i].before, facts[i].after);
        } else if (unsaid && !(i ? is_said : has_versions)) {
            text_separate(unsaid, ", ");
            text_add(unsaid, facts[i].name);
        }
    }
}
