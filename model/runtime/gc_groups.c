#include "model/runtime/gc_groups.h"

const Method *gc_trigger(const Trace *trace, const Collection *collection)
{
    return collection->trigger == NO_ID ? NULL : &trace->methods.items[collection->trigger];
}

const char *gc_describe_reason(const Collection *collection, Text *scratch)
{
    if (gc_reason_name(collection->reason))
        return gc_reason_name(collection->reason);
    text_printf(scratch, "reason %u", collection->reason);
    return text_str(scratch);
}

const char *gc_group_name(const Trace *trace, const Collection *collection, GcGrouping by,
                          Text *scratch)
{
    text_clear(scratch);
    if (by == GC_BY_REASON)
        return gc_describe_reason(collection, scratch);
    if (by == GC_BY_GENERATION) {
        text_printf(scratch, "gen %u%s", collection->generation,
                    collection->kind == GC_BACKGROUND ? ", background" : "");
        return text_str(scratch);
    }
    const Method *trigger = gc_trigger(trace, collection);
    return trigger && trigger->name ? trace_text(trace, trigger->name) : "[unknown]";
}

void gc_groups_add(GcGroups *groups, const Trace *trace, const GcFigures *figures, GcGrouping by,
                   bool as_base)
{
    Text scratch = {0};
    groups->names = groups->names ? groups->names : names_new_of_strings();
    for (size_t i = 0; i < figures->collections.count; i++) {
        const Collection *own = &trace->gc.collections.items[figures->collections.items[i]];
        NameId name =
            names_intern(groups->names, slice_of(gc_group_name(trace, own, by, &scratch)));
        if (name > groups->list.count)
            ARRAY_PUSH(groups->list, (GcGroup){.name = names_text(groups->names, name)});
        GcGroup *group = &groups->list.items[name - 1];
        GcGroupCost *cost = as_base ? &group->base : &group->now;
        cost->collections++;
        cost->paused += own->paused;
        cost->most = MAX(cost->most, own->paused);
        cost->share = (double)cost->paused / figures->watched;
    }
    text_free(&scratch);
}

void gc_groups_free(GcGroups *groups)
{
    names_free(groups->names);
    ARRAY_FREE(groups->list);
}
