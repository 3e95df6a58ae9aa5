#include "loaders/format.h"

#include <string.h>

#include "loaders/bdn/bdn.h"
#include "loaders/nettrace/nettrace.h"

static const Format *const formats[] = {
    &nettrace_format,
    &bdn_format,
};

/* Files that are easily taken for ours. */
static const struct {
    size_t offset;
    const char *magic, *refusal;
} lookalikes[] = {
    {4, "!FastSerialization.1",
     "this is the NetPerf format of .NET Core 2, which clrlens does not read; record it again with "
     ".NET Core 3.0 or later"},
    {0, "PERFILE2",
     "this is perf's binary format; convert it with: perf script -i FILE > FILE.txt"},
    {0, "7z\xbc\xaf", "this is a 7z archive; unpack it first"},
    {1, "7zXZ", "this is packed with xz; unpack it first, or pipe it: xz -dc FILE | clrlens -"},
    {0, "\x28\xb5\x2f\xfd",
     "this is packed with zstd; unpack it first, or pipe it: zstd -dc FILE | clrlens -"},
    {0, "version https://git-lfs",
     "this is a Git LFS pointer, not the file itself; fetch it with: git lfs pull"},
};

const Format *format_recognise(Slice head)
{
    for (size_t i = 0; head.len && i < COUNT_OF(formats); i++)
        if (formats[i]->recognise(head))
            return formats[i];
    return NULL;
}

const char *format_refusal(Slice head)
{
    if (!head.len)
        return "the file is empty; check that the recording or the copy finished";
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (slice_starts(slice_from(head, lookalikes[i].offset), lookalikes[i].magic))
            return lookalikes[i].refusal;
    return "byte 0: not a format that clrlens reads; `man 5 clrlens-formats` lists them";
}
