#include "loaders/xperf/dump_images.h"

#include "loaders/io/scan.h"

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

/* 0 unless exactly one file was ever at this address. */
static NameId path_at(const DumpImages *images, uint64_t pid, uint64_t address)
{
    NameId path = 0;
    for (uint32_t at = map_get(&images->last_by_pid, pid); at != NO_ID;
         at = images->images.items[at].previous) {
        const DumpImage *image = &images->images.items[at];
        if (address < image->start || address >= image->end)
            continue;
        if (path && path != image->path)
            return 0;
        path = image->path;
    }
    return path;
}

VersionId dump_images_read_frame(Export *export, uint32_t process, Slice text)
{
    Trace *trace = export->trace;
    Slice digits = text;
    uint64_t address = 0;
    if (!(scan_prefix(&digits, "\"Unknown\"!") || scan_prefix(&digits, "Unknown!")) ||
        !slice_starts(digits, "0x") || !scan_hex(digits, &address))
        return frame_of_text(trace, process, text, (FrameHints){.tier = CODE_UNKNOWN});
    NameId path = path_at(export->context, trace->processes.items[process].pid, address);
    path = path ? path : path_at(export->context, KERNEL_PID, address);
    Slice module = module_name_of_path(names_slice(export->texts, path));
    return trace_unresolved_frame(trace, process, names_intern(trace->names, module));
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
                       (Module){.name = names_intern(trace->names, module_name_of_path(path)),
                                .path = names_intern(trace->names, path),
                                .process = process,
                                .ngen = slice_has(slice_file_name(path), ".ni."),
                                .loaded = image->loaded});
    }
    ARRAY_FREE(images->images);
    map_free(&images->last_by_pid);
}
