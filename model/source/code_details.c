#include "model/source/code_details.h"

void code_details_free(CodeDetails *details)
{
    arena_free(&details->arena);
    ARRAY_FREE(details->il_maps);
    ARRAY_FREE(details->lines);
    ARRAY_FREE(details->code);
    map_free(&details->il_map_by_version);
    map_free(&details->code_by_version);
    map_free(&details->lines_by_method);
}

IlMap code_details_il_map(const CodeDetails *details, VersionId version)
{
    uint32_t id = map_get(&details->il_map_by_version, version);
    return id == NO_ID ? (IlMap){0} : details->il_maps.items[id];
}

SequencePoints code_details_lines(const CodeDetails *details, NameId build, uint32_t token)
{
    uint32_t id = map_get(&details->lines_by_method, map_pair(build, token));
    return id == NO_ID ? (SequencePoints){0} : details->lines.items[id];
}

KeptCode code_details_code(const CodeDetails *details, VersionId version)
{
    uint32_t id = map_get(&details->code_by_version, version);
    return id == NO_ID ? (KeptCode){.bytes = slice_of("")} : details->code.items[id];
}

/* Of entries at one offset, all but the last have no code. */
void il_map_find_neighbours(IlMap map, uint32_t native_offset, uint32_t *before, uint32_t *after)
{
    IlMapEntry last = {0, IL_NONE};
    IlMapEntry next = {UINT32_MAX, IL_NONE};
    for (const IlMapEntry *entry = map.items; entry < map.items + map.count; entry++) {
        if (entry->il_offset == IL_NONE)
            continue;
        if (entry->native_offset <= native_offset)
            last = entry->native_offset >= last.native_offset ? *entry : last;
        else
            next = entry->native_offset < next.native_offset ? *entry : next;
    }
    *before = last.il_offset;
    *after = next.il_offset;
}

uint32_t il_map_find(IlMap map, uint32_t native_offset)
{
    IlMapEntry found = {0, IL_NONE};
    for (size_t i = 0; i < map.count; i++)
        if (map.items[i].native_offset <= native_offset &&
            map.items[i].native_offset >= found.native_offset)
            found = map.items[i];
    return found.il_offset;
}
