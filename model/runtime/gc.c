#include "model/runtime/gc.h"

enum { REASON_INDUCED = 1, REASON_NOT_FORCED = 7, REASON_COMPACTING = 10, REASON_AGGRESSIVE = 17 };

void gc_log_free(GcLog *log)
{
    ARRAY_FREE(log->collections);
    ARRAY_FREE(log->pauses);
}

size_t gc_first_pause_after(const GcLog *log, uint32_t process, int64_t time)
{
    size_t low = 0;
    for (size_t high = log->pauses.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const GcPause *pause = &log->pauses.items[middle];
        if (pause->process < process || (pause->process == process && pause->to <= time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t gc_paused_between(const GcLog *log, uint32_t process, int64_t from, int64_t to)
{
    int64_t paused = 0;
    for (size_t i = gc_first_pause_after(log, process, from); i < log->pauses.count; i++) {
        const GcPause *pause = &log->pauses.items[i];
        if (pause->process != process || pause->from >= to)
            break;
        paused += MIN(pause->to, to) - MAX(pause->from, from);
    }
    return paused;
}

const char *gc_reason_name(uint32_t reason)
{
    static const char *const names[] = {
        "small allocation",
        [REASON_INDUCED] = "induced",
        "low memory",
        [4] = "large allocation",
        "out of space",
        "out of large space",
        [REASON_NOT_FORCED] = "induced, not forced",
        "GC stress",
        "low memory, blocking",
        [REASON_COMPACTING] = "induced, compacting",
        "low memory in host",
        "provisional full GC",
        "low memory in host, blocking",
        [REASON_AGGRESSIVE] = "induced, aggressive",
    };
    return reason < COUNT_OF(names) ? names[reason] : NULL;
}

bool gc_is_induced(const Collection *collection)
{
    uint32_t reason = collection->reason;
    return reason == REASON_INDUCED || reason == REASON_NOT_FORCED || reason == REASON_COMPACTING ||
           reason == REASON_AGGRESSIVE;
}

const char *gc_kind_name(CollectionKind kind)
{
    static const char *const names[] = {[GC_BLOCKING] = "blocking",
                                        [GC_BACKGROUND] = "background",
                                        [GC_FOREGROUND] = "foreground",
                                        [GC_BLOCKED_BACKGROUND] = "blocking"};
    return names[kind];
}

const char *gc_mode_name(GcMode mode)
{
    static const char *const names[] = {[GC_MODE_WORKSTATION] = "workstation",
                                        [GC_MODE_SERVER] = "server",
                                        [GC_MODE_DATAS] = "server with DATAS"};
    return names[mode];
}

double gc_heap_size(const double generations[GENERATION_COUNT])
{
    double size = 0;
    for (size_t i = 0; i < GENERATION_COUNT; i++)
        size += generations[i];
    return size;
}
