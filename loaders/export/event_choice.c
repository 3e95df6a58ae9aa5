#include "loaders/export/event_choice.h"

#include "model/core/number.h"

enum { MOST_EVENTS_NAMED = 5 };

void event_choice_count(EventChoice *choice, NameId event)
{
    uint32_t *index = map_slot(&choice->by_name, event);
    if (*index == NO_ID) {
        *index = (uint32_t)choice->events.count;
        ARRAY_PUSH(choice->events, (EventTally){.name = event});
    }
    choice->events.items[*index].samples++;
}

static void note_others(const EventChoice *choice, Export *export, NameId chosen)
{
    Text others = {0};
    for (size_t i = 0, named = 0; i < choice->events.count; i++) {
        const EventTally *event = &choice->events.items[i];
        if (event->name == chosen)
            continue;
        text_separate(&others, ", ");
        if (named++ == MOST_EVENTS_NAMED) {
            text_add(&others, "...");
            break;
        }
        text_printf(&others, "%s of %.80s", show_counted((double)event->samples, "sample").text,
                    names_text(export->texts, event->name));
    }
    if (others.len)
        EXPORT_NOTE(export, "export.other-events",
                    "only %.80s is ranked, since different events cannot be added up; `cost "
                    "--measure` and `clrlens "
                    "hardware` show %s",
                    names_text(export->texts, chosen), text_str(&others));
    text_free(&others);
}

NameId event_choice_settle(EventChoice *choice, Export *export, int (*rank)(Slice event))
{
    NameId chosen = 0;
    int best = -1;
    for (size_t i = 0; i < choice->events.count; i++) {
        NameId event = choice->events.items[i].name;
        int its_rank = rank(names_slice(export->texts, event));
        if (its_rank > best) {
            best = its_rank;
            chosen = event;
        }
    }
    export->trace->ranked->kind = best == 0 ? MEASURE_UNSTATED : MEASURE_CPU;
    if (best == 0) {
        export->trace->ranked->event = trace_text(
            export->trace, names_intern(export->trace->names, names_slice(export->texts, chosen)));
        EXPORT_NOTE(export, "export.not-time", "the samples count %.80s, not time",
                    names_text(export->texts, chosen));
    }
    note_others(choice, export, chosen);
    ARRAY_FREE(choice->events);
    map_free(&choice->by_name);
    return chosen;
}
