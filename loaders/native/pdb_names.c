/* The names that a PDB keeps apart from its symbols: of files, and of inlined functions. */
#include "loaders/native/pdb.h"

enum { LEAF_CLASS = 0x1504, LEAF_STRUCT = 0x1505, LEAF_UNION = 0x1506 };
enum { LEAF_FUNCTION = 0x1601, LEAF_MEMBER = 0x1602, LEAF_STRING = 0x1605 };
enum { LEAF_CLASS_2 = 0x1608, LEAF_STRUCT_2 = 0x1609 };

const char *pdb_string(Pdb *pdb, uint32_t offset)
{
    enum { STRINGS_AT = 12, LONGEST = 4096 };
    uint64_t start = (uint64_t)STRINGS_AT + offset;
    uint64_t size = msf_size(&pdb->msf, pdb->names_stream);
    uint64_t len = start < size ? MIN(size - start, (uint64_t)LONGEST) : 0;
    return string_at(msf_view(&pdb->msf, pdb->names_stream, start, len), 0);
}

/* Records have no index of their own. A second stream gives the place of one every few KB. */
static Cursor find_record(Pdb *pdb, uint32_t stream, uint32_t wanted)
{
    enum { HEADER_BYTES = 56, HINT_BYTES = 8 };
    Cursor header = msf_view(&pdb->msf, stream, 0, HEADER_BYTES);
    Cursor hints = msf_view(&pdb->msf, u16_at(header, 20), u32_at(header, 40), u32_at(header, 44));
    uint32_t index = u32_at(header, 8);
    uint64_t offset = 0;
    if (wanted < index || wanted >= u32_at(header, 12))
        return (Cursor){.failed = true};
    for (size_t low = 0, high = cursor_left(&hints) / HINT_BYTES; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (u32_at(hints, middle * HINT_BYTES) > wanted) {
            high = middle;
            continue;
        }
        index = u32_at(hints, middle * HINT_BYTES);
        offset = u32_at(hints, middle * HINT_BYTES + 4);
        low = middle + 1;
    }
    for (offset += u32_at(header, 4);; index++) {
        Cursor record = msf_record(&pdb->msf, stream, offset);
        if (index == wanted || record.failed)
            return record;
        offset += record.size;
    }
}

static void skip_number(Cursor *record)
{
    static const uint8_t sizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    unsigned first = cursor_u16(record);
    if (first >= 0x8000 && first - 0x8000 < COUNT_OF(sizes))
        cursor_take(record, sizes[first - 0x8000]);
}

static const char *type_name(Pdb *pdb, uint32_t index)
{
    Cursor record = find_record(pdb, STREAM_TYPES, index);
    unsigned leaf = u16_at(record, 2);
    bool is_newer = leaf == LEAF_CLASS_2 || leaf == LEAF_STRUCT_2;
    if (leaf != LEAF_CLASS && leaf != LEAF_STRUCT && leaf != LEAF_UNION && !is_newer)
        return "";
    cursor_take(&record, leaf == LEAF_UNION ? 12 : 20);
    for (int number = 0; number <= is_newer; number++)
        skip_number(&record);
    return cursor_string(&record);
}

static const char *spell_function(Pdb *pdb, uint32_t id)
{
    Cursor record = find_record(pdb, STREAM_IDS, id);
    unsigned leaf = u16_at(record, 2);
    if (leaf != LEAF_FUNCTION && leaf != LEAF_MEMBER)
        return "[inlined function]";
    const char *scope = "";
    if (leaf == LEAF_MEMBER) {
        scope = type_name(pdb, u32_at(record, 4));
    } else {
        Cursor parent = find_record(pdb, STREAM_IDS, u32_at(record, 4));
        scope = u16_at(parent, 2) == LEAF_STRING ? string_at(parent, 8) : "";
    }
    const char *name = string_at(record, 12);
    return *scope ? arena_printf(&pdb->arena, "%s::%s", scope, name) : name;
}

const char *pdb_function_name(Pdb *pdb, uint32_t id)
{
    uint32_t *known = map_slot(&pdb->name_by_id, id);
    if (*known == NO_ID) {
        const char *name = spell_function(pdb, id);
        *known = (uint32_t)pdb->id_names.count;
        ARRAY_PUSH(pdb->id_names, name);
    }
    return pdb->id_names.items[*known];
}
