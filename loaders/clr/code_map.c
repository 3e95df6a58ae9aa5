#include "loaders/clr/code_map.h"

#include "model/core/map.h"
#include "model/core/sort.h"

static int by_address(const void *left, const void *right)
{
    const CodeRange *a = left;
    const CodeRange *b = right;
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->version, b->version);
}

void code_map_seal(CodeMap *map)
{
    if (map->count)
        qsort(map->items, map->count, sizeof *map->items, by_address);
    for (size_t i = 0; i < map->count; i++) {
        CodeRange *range = &map->items[i];
        bool follows = i > 0 && range[-1].process == range->process;
        range->reach = follows ? MAX(range[-1].reach, range->end) : range->end;
    }
}

static void narrow(Validity *validity, int64_t boundary, int64_t time)
{
    if (boundary <= time)
        validity->from = MAX(validity->from, boundary);
    else
        validity->until = MIN(validity->until, boundary);
}

/* Unloaded code still answers when nothing took its place: some runtimes announce the unloading
 * of live code as they exit. */
typedef enum { FIT_NONE, FIT_NOT_YET_ANNOUNCED, FIT_UNLOADED, FIT_LIVE } RangeFit;

static RangeFit fit_at(const CodeRange *range, int64_t time)
{
    if (time < range->from)
        return range->from_is_hint ? FIT_NOT_YET_ANNOUNCED : FIT_NONE;
    return time < range->until ? FIT_LIVE : FIT_UNLOADED;
}

static bool is_closer(const CodeRange *range, const CodeRange *best, RangeFit fit)
{
    if (fit == FIT_NOT_YET_ANNOUNCED)
        return range->from < best->from;
    if (fit == FIT_UNLOADED)
        return range->until > best->until;
    return range->from != best->from ? range->from > best->from : range->until < best->until;
}

VersionId code_map_find(const CodeMap *map, uint32_t process, uint64_t address, int64_t time,
                        Validity *validity)
{
    size_t low = 0;
    size_t high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const CodeRange *range = &map->items[middle];
        if (range->process < process || (range->process == process && range->start <= address))
            low = middle + 1;
        else
            high = middle;
    }
    const CodeRange *best = NULL;
    RangeFit best_fit = FIT_NONE;
    while (low-- > 0 && map->items[low].process == process && map->items[low].reach > address) {
        const CodeRange *range = &map->items[low];
        if (range->end <= address)
            continue;
        narrow(validity, range->from, time);
        narrow(validity, range->until, time);
        RangeFit fit = fit_at(range, time);
        if (fit > best_fit || (best && fit == best_fit && is_closer(range, best, fit))) {
            best = range;
            best_fit = fit;
        }
    }
    return best ? best->version : NO_ID;
}
