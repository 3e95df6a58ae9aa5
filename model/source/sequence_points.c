#include "model/source/sequence_points.h"

const SequencePoint *sequence_points_find(SequencePoints points, uint32_t il_offset)
{
    const SequencePoint *found = NULL;
    bool is_added = false;
    for (size_t i = 0; i < points.count && points.items[i].il_offset <= il_offset; i++) {
        is_added = !points.items[i].line;
        found = is_added ? found : &points.items[i];
    }
    Slice path = slice_of(found && is_added ? found->file->path : "");
    return slice_ends(path, ".cshtml") || slice_ends(path, ".razor") ? NULL : found;
}
