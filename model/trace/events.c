#include "model/trace/events.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "model/trace/activity_path.h"

const EventField *event_field_named(const EventFields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (strcasecmp(fields->items[i].name, name) == 0)
            return &fields->items[i];
    return NULL;
}

void event_describe_activity(const uint8_t *id, Text *out)
{
    static const uint8_t guid_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    ActivityPath path = activity_path_read((Slice){(const char *)id, sizeof guid_order});
    for (size_t i = 0; i < path.length; i++)
        text_printf(out, "%c%" PRIu32, path.overflows && i + 1 == path.length ? '$' : '/',
                    path.numbers[i]);
    if (path.length)
        return;
    for (size_t i = 0; i < COUNT_OF(guid_order); i++)
        text_printf(out, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                    id[guid_order[i]]);
}

EventList *event_list_new(void)
{
    return event_list_hold(xcalloc(1, sizeof(EventList)));
}

EventList *event_list_hold(EventList *list)
{
    list->holders++;
    return list;
}

void event_list_release(EventList *list)
{
    if (!list || --list->holders)
        return;
    free(list->items);
    free(list);
}
