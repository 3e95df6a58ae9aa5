/* Changes a PDB, a binary or a map in place, a byte at a time, and follows every function's chain.
 * usage: damage_symbols FILE STEP
 * Prints how many attempts opened, and how many were refused. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "loaders/load.h"
#include "model/native/chain.h"

static void follow_all(const NativeCode *native)
{
    NativeModule *module = native_module(native, 0);
    SourceFrames frames = {0};
    for (uint32_t function = 0; function < module->function_count; function++) {
        Chain chain = chain_follow(native, 0, function, "");
        for (size_t i = 0; i < chain.code.instructions.count; i++)
            module->locate(module, function, chain.code.instructions.items[i].rva, &frames);
        chain_free(&chain);
    }
    ARRAY_FREE(frames);
}

static bool opens(const char *path)
{
    Error error;
    Workspace *workspace = workspace_new();
    bool ok = load_path(workspace, path, &(LoadOptions){0}, &error);
    if (ok && workspace->inputs.items[0]->symbols)
        follow_all(workspace->inputs.items[0]->symbols);
    workspace_free(workspace);
    return ok;
}

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[1], O_RDWR) : -1;
    if (fd < 0)
        return 2;
    long step = strtol(argv[2], NULL, 10);
    size_t counts[2] = {0};
    uint8_t bytes[8];
    for (off_t at = 0; pread(fd, bytes, sizeof bytes, at) == sizeof bytes; at += MAX(step, 1)) {
        uint8_t changed = (uint8_t)(bytes[0] ^ (at % 3 ? 0xFF : 1 << at % 8));
        /* Most of a PDB is the unused ends of its blocks. */
        if (!(bytes[0] | bytes[1] | bytes[2] | bytes[3] | bytes[4] | bytes[5] | bytes[6]))
            continue;
        if (pwrite(fd, &changed, 1, at) != 1)
            return 2;
        counts[opens(argv[1])]++;
        if (pwrite(fd, bytes, 1, at) != 1)
            return 2;
    }
    printf("%zu %zu\n", counts[1], counts[0]);
    return close(fd);
}
