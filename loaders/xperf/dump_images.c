#include "loaders/xperf/dump_images.h"

#include "loaders/io/scan.h"
#include "model/native/frames.h"

/* Drivers are listed under the idle process. */
enum { KERNEL_PID = 0 };

void dump_images_add(DumpImages *images, DumpImage image)
{
    image.previous = map_get(&images->last_by_pid, image.pid);
    for (uint32_t at = image.previous; at != NO_ID; at = images->images.items[at].previous)
        if (images->images.items[at].start == image.start &&
            images->images.items[at].path == image.path)
            return;
    map_put(&images->last_by_pid, image.pid, (uint32_t)images->images.count);
    ARRAY_PUSH(images->images, image);
}

static uint64_t place_of(uint64_t pid, uint64_t base)
{
    return map_hash_bytes(&base, sizeof base, pid);
}

/* {00112233-4455-6677-8899-aabbccddeeff}, whose first three fields are stored reversed. */
static bool scan_guid(Slice text, uint8_t guid[GUID_BYTES])
{
    static const uint8_t digits_at[GUID_BYTES] = {7,  5,  3,  1,  12, 10, 17, 15,
                                                  20, 22, 25, 27, 29, 31, 33, 35};
    bool ok = text.len == 38 && slice_starts(text, "{");
    for (size_t i = 0; ok && i < GUID_BYTES; i++) {
        uint64_t byte = 0;
        ok = scan_hex((Slice){text.data + digits_at[i], 2}, &byte);
        guid[i] = (uint8_t)byte;
    }
    return ok;
}

void dump_images_add_pdb(DumpImages *images, Trace *trace, const TextRow *row)
{
    enum { PROCESS = 2, BASE, GUID, AGE, PATH };
    uint64_t pid = 0;
    uint64_t base = 0;
    uint64_t age = 0;
    DumpPdb pdb = {0};
    if (row->cells.count <= PATH || !scan_hex(text_row_cell(row, BASE), &base) ||
        !scan_guid(text_row_cell(row, GUID), pdb.identity.guid))
        return;
    Slice age_text = text_row_cell(row, AGE);
    if (!(slice_starts(age_text, "0x") ? scan_hex : scan_whole)(age_text, &age))
        return;
    export_split_process_label(text_row_cell(row, PROCESS), &pid);
    pdb.identity.age = (uint32_t)age;
    pdb.path = names_intern(trace->names, text_row_cell(row, row->cells.count - 1));
    uint32_t *known = map_slot(&images->pdb_by_place, place_of(pid, base));
    if (*known >= images->pdbs.count) {
        *known = (uint32_t)images->pdbs.count;
        ARRAY_PUSH(images->pdbs, pdb);
    } else if (!pdb_identity_equal(&images->pdbs.items[*known].identity, &pdb.identity)) {
        images->pdbs.items[*known].path = 0; /* two builds were there, at times that frames lack */
    }
}

/* NULL unless exactly one file was ever at this address. */
static const DumpImage *image_at(const DumpImages *images, uint64_t pid, uint64_t address)
{
    const DumpImage *found = NULL;
    for (uint32_t at = map_get(&images->last_by_pid, pid); at != NO_ID;
         at = images->images.items[at].previous) {
        const DumpImage *image = &images->images.items[at];
        if (address < image->start || address >= image->end)
            continue;
        if (found && found->path != image->path)
            return NULL;
        found = image;
    }
    return found;
}

bool dump_frame_is_address(Slice text, uint64_t *address)
{
    Slice digits = slice_from(text, slice_find(text, "!") + 1);
    return slice_starts(digits, "0x") && scan_hex(digits, address);
}

static VersionId frame_in_image(Export *export, uint32_t process, const DumpImage *image,
                                uint64_t address, bool is_return)
{
    const DumpImages *images = export->context;
    Trace *trace = export->trace;
    Slice path = names_slice(export->texts, image->path);
    NameId module = names_intern(trace->names, frame_module_of_path(path));
    uint32_t pdb = map_get(&images->pdb_by_place, place_of(image->pid, image->start));
    if (pdb == NO_ID || image->end - image->start > UINT32_MAX)
        return trace_unresolved_frame(trace, process, module);
    NativeImage native = {module,
                          names_intern(trace->names, path),
                          image->start,
                          (uint32_t)(image->end - image->start),
                          .pdb_path = images->pdbs.items[pdb].path,
                          .pdb = images->pdbs.items[pdb].identity};
    return native_frame(trace, process, native_add_image(trace, native), address, is_return);
}

VersionId dump_images_read_frame(Export *export, uint32_t process, Slice text)
{
    Trace *trace = export->trace;
    Slice bare = text;
    bool is_return = slice_ends(text, RETURN_MARK);
    bare.len -= is_return ? sizeof RETURN_MARK - 1 : 0;
    uint64_t address = 0;
    if (!dump_frame_is_address(bare, &address))
        return frame_of_text(trace, process, text, (FrameHints){.tier = CODE_UNKNOWN});
    const DumpImage *image =
        image_at(export->context, trace->processes.items[process].pid, address);
    image = image ? image : image_at(export->context, KERNEL_PID, address);
    return image ? frame_in_image(export, process, image, address, is_return)
                 : frame_of_text(trace, process, bare, (FrameHints){.tier = CODE_UNKNOWN});
}

void dump_images_finish(DumpImages *images, Export *export)
{
    Trace *trace = export->trace;
    for (size_t i = 0; i < images->images.count; i++) {
        const DumpImage *image = &images->images.items[i];
        Slice path = names_slice(export->texts, image->path);
        uint32_t process = map_get(&trace->process_by_pid, image->pid);
        if (process != NO_ID)
            ARRAY_PUSH(trace->modules,
                       (Module){.name = names_intern(trace->names, frame_module_of_path(path)),
                                .path = names_intern(trace->names, path),
                                .process = process,
                                .ngen = slice_has(slice_file_name(path), ".ni."),
                                .loaded = image->loaded});
    }
    ARRAY_FREE(images->images);
    map_free(&images->last_by_pid);
    ARRAY_FREE(images->pdbs);
    map_free(&images->pdb_by_place);
}
