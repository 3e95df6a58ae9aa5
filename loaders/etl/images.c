#include "loaders/etl/images.h"

#include <strings.h>

#include "loaders/clr/frame_names.h"
#include "loaders/etl/kernel_events.h"
#include "model/native/frames.h"

static Mapping *begin_mapping(Images *images, uint32_t *latest, uint32_t process, uint64_t base)
{
    *latest = (uint32_t)images->mappings.count;
    ARRAY_PUSH(images->mappings, (Mapping){.image.base = base,
                                           .process = process,
                                           .from = TIME_UNKNOWN,
                                           .until = TIME_NEVER});
    return &ARRAY_LAST(images->mappings);
}

/* An image's identity has the time of its Image event, and may come before or after it. So a
 * mapping takes events up to the time of its unloading, and a later one starts the next. */
static Mapping *mapping_at(Images *images, uint32_t process, uint64_t base, int64_t time)
{
    uint32_t *latest =
        map_slot(&images->latest_by_place, map_hash_bytes(&base, sizeof base, process));
    if (*latest < images->mappings.count && time <= images->mappings.items[*latest].until)
        return &images->mappings.items[*latest];
    return begin_mapping(images, latest, process, base);
}

/* When an unload is not in the trace, only the difference shows that another file came. */
static Mapping *replace(Images *images, Mapping *old, int64_t time)
{
    old->until = MIN(old->until, time);
    uint64_t base = old->image.base;
    uint32_t *latest =
        map_slot(&images->latest_by_place, map_hash_bytes(&base, sizeof base, old->process));
    Mapping *mapping = begin_mapping(images, latest, old->process, base);
    mapping->from = time;
    return mapping;
}

bool images_read(Images *images, Machine *machine, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    Names *names = machine->trace->names;
    Cursor payload = record->payload;
    uint64_t base = record_pointer(record, &payload);
    uint64_t size = record_pointer(record, &payload);
    uint32_t pid = cursor_u32(&payload);
    uint32_t timestamp = 0;
    if (record->version >= 2) {
        cursor_u32(&payload); /* checksum */
        timestamp = cursor_u32(&payload);
        cursor_take(&payload, 4U + record->pointer_size + 16);
    }
    text_clear(&images->scratch);
    cursor_utf16(&payload, &images->scratch);
    if (payload.failed)
        return false;
    Slice path = text_slice(&images->scratch);
    NameId name = names_intern(names, frame_module_of_path(path));
    Mapping *mapping = mapping_at(images, machine_process(machine, pid), base, event->time);
    if (mapping->is_listed &&
        strcasecmp(names_text(names, mapping->image.name), names_text(names, name)) != 0)
        mapping = replace(images, mapping, event->time);
    if (!mapping->is_listed) {
        mapping->image.name = name;
        mapping->image.path = names_intern(names, path);
        mapping->image.size = (uint32_t)MIN(size, UINT32_MAX);
        mapping->from = record->opcode == OPCODE_IMAGE_LOAD ? event->time : mapping->from;
        mapping->is_listed = true;
    }
    if (!mapping->image.timestamp)
        mapping->image.timestamp = timestamp;
    if (record->opcode == OPCODE_END)
        mapping->until = event->time;
    return true;
}

bool images_read_identity(Images *images, Machine *machine, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    if (record->id != IDENTITY_IMAGE && record->id != IDENTITY_PDB)
        return true;
    Cursor payload = record->payload;
    uint64_t base = record_pointer(record, &payload);
    uint64_t size = record->id == IDENTITY_IMAGE ? record_pointer(record, &payload) : 0;
    uint32_t pid = cursor_u32(&payload);
    const uint8_t *guid = cursor_take(&payload, record->id == IDENTITY_PDB ? GUID_SIZE : 0);
    uint32_t age_or_timestamp = cursor_u32(&payload);
    Slice pdb_path = record->id == IDENTITY_PDB ? cursor_utf8(&payload) : (Slice){"", 0};
    if (payload.failed)
        return false;
    Mapping *mapping = mapping_at(images, machine_process(machine, pid), base, event->time);
    bool differs =
        record->id == IDENTITY_IMAGE
            ? mapping->is_listed && mapping->image.size != size
            : mapping->image.pdb_path && memcmp(mapping->image.pdb.guid, guid, GUID_SIZE) != 0;
    /* An NGen image can name the PDB of its IL second. */
    if (differs && record->id == IDENTITY_PDB && mapping->identified == event->time)
        return true;
    if (differs) {
        NativeImage old = mapping->image;
        mapping = replace(images, mapping, event->time);
        mapping->image = (NativeImage){old.name, old.path, base, size ? (uint32_t)size : old.size,
                                       .timestamp = 0};
    }
    NativeImage *image = &mapping->image;
    if (record->id == IDENTITY_IMAGE) {
        image->timestamp = age_or_timestamp;
        return true;
    }
    mapping->identified = event->time;
    memcpy(image->pdb.guid, guid, GUID_SIZE);
    image->pdb.age = age_or_timestamp;
    image->pdb_path = names_intern(machine->trace->names, pdb_path);
    return true;
}

static bool is_program(const Trace *trace, const NativeImage *image)
{
    Slice path = names_slice(trace->names, image->path);
    return path.len > 4 && strcasecmp(path.data + path.len - 4, ".exe") == 0;
}

void images_publish(const Images *images, Trace *trace, bool has_stacks, AddressSpace *space)
{
    for (size_t i = 0; i < images->mappings.count; i++) {
        const Mapping *mapping = &images->mappings.items[i];
        if (!mapping->image.name)
            continue;
        Process *process = &trace->processes.items[mapping->process];
        if (!process->name && is_program(trace, &mapping->image))
            process->name = mapping->image.name;
        if (has_stacks && strcasecmp(trace_text(trace, mapping->image.name), "ntdll") == 0)
            map_put(&space->first_module_by_process, mapping->process, mapping->image.name);
        address_space_add_image(space, trace, native_add_image(trace, mapping->image),
                                mapping->process, (Validity){mapping->from, mapping->until});
    }
    code_map_seal(&space->images);
}

void images_free(Images *images)
{
    ARRAY_FREE(images->mappings);
    map_free(&images->latest_by_place);
    text_free(&images->scratch);
}
