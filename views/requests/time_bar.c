#include "views/requests/time_bar.h"

#include <math.h>

#include "views/requests/state.h"

enum { NAMED_PARTS = 3, BAR_WIDTH = 14 };

/* Of the parts with at least 1% of the time, but for the other. */
static size_t find_largest_parts(const Account *account, TimePart largest[NAMED_PARTS])
{
    bool named[PART_COUNT] = {0};
    for (size_t count = 0; count < NAMED_PARTS; count++) {
        double most = account->total / 100;
        largest[count] = PART_OTHER;
        for (TimePart part = 0; part < PART_OTHER; part++) {
            if (!named[part] && account->ns[part] > most) {
                most = account->ns[part];
                largest[count] = part;
            }
        }
        if (largest[count] == PART_OTHER)
            return count;
        named[largest[count]] = true;
    }
    return NAMED_PARTS;
}

TimePart time_bar_add(Lines *lines, const Account *account)
{
    static const BarPart looks[NAMED_PARTS] = {
        {0, "█", TONE_ACCENT}, {0, "▒", TONE_DOUBT}, {0, "░", TONE_PLAIN}};
    TimePart largest[NAMED_PARTS];
    BarPart bar[NAMED_PARTS];
    size_t count = find_largest_parts(account, largest);
    if (!count)
        return PART_OTHER;
    double rest = 1;
    for (size_t i = 0; i < count; i++) {
        bar[i] = looks[i];
        bar[i].share = account->ns[largest[i]] / account->total;
        rest -= bar[i].share;
    }
    lines_add_fact(lines, "Time", "%s", "");
    lines_extend_bar(lines, bar, count, BAR_WIDTH);
    for (size_t i = 0; i < count; i++) {
        lines_extend(lines, bar[i].tone, "  %s", bar[i].glyph);
        lines_extend(lines, TONE_PLAIN, " %s %.0f%%",
                     largest[i] == PART_CHILD ? "HTTP out"
                                              : requests_part_words(largest[i])->column,
                     bar[i].share * 100);
    }
    if (rest >= 0.005)
        lines_extend(lines, TONE_QUIET, "  rest %.0f%%", rest * 100);
    return largest[0];
}

void time_bar_explain_rest(Lines *lines, const Account *account, bool may_queue)
{
    if (2 * account->ns[PART_OTHER] > account->total && !isnan(account->ns[PART_CPU]) &&
        isnan(account->ns[PART_AWAIT]))
        lines_add_fact(lines, "Unseen", "%.0f%% of the time, %s",
                       100 * account->ns[PART_OTHER] / account->total,
                       may_queue ? "in awaits or in a queue for busy CPUs or threads"
                                 : "probably awaits; use `--profile default,awaits`");
}

const char *time_bar_part_key(TimePart part)
{
    return requests_part_words(part)->key;
}
