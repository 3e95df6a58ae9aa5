#include "model/source/sequence_points.h"

const SequencePoint *sequence_points_find(SequencePoints points, uint32_t il_offset)
{
    const SequencePoint *found = NULL;
    for (size_t i = 0; i < points.count && points.items[i].il_offset <= il_offset; i++)
        found = points.items[i].line ? &points.items[i] : found;
    return found;
}
