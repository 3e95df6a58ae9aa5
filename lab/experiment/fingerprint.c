#include "lab/experiment/fingerprint.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "model/core/map.h"

extern char **environ;

enum { BLOCK = 256 * 1024, DEEPEST_FOLDER = 8 };

typedef bool (*NameTest)(const char *name);

uint64_t fingerprint_text(const char *text, uint64_t seed)
{
    return text ? map_hash_bytes(text, strlen(text) + 1, seed) : map_hash_bytes("", 0, seed);
}

uint64_t fingerprint_strings(Strings strings, uint64_t seed)
{
    for (size_t i = 0; i < strings.count; i++)
        seed = fingerprint_text(strings.items[i], seed);
    return fingerprint_text(NULL, seed);
}

static bool ends_with_any(const char *name, const char *const *ends)
{
    while (*ends && !slice_ends(slice_of(name), *ends))
        ends++;
    return *ends != NULL;
}

bool fingerprint_names_code(const char *word)
{
    static const char *const ends[] = {".dll", ".exe", ".so",   ".sh", ".py",
                                       ".js",  ".mjs", ".wasm", NULL};
    return ends_with_any(word, ends);
}

static bool is_library(const char *name)
{
    static const char *const ends[] = {".dll", ".so", ".runtimeconfig.json", ".deps.json", NULL};
    return ends_with_any(name, ends);
}

static bool is_runtime_core(const char *name)
{
    return strcmp(name, "libclrjit.so") == 0 || strcmp(name, "libcoreclr.so") == 0;
}

static uint64_t of_file(const char *path, uint64_t seed)
{
    FILE *file = fopen(path, "re");
    char *block = xmalloc(BLOCK, 1);
    for (size_t len = 0; file && (len = fread(block, 1, BLOCK, file));)
        seed = map_hash_bytes(block, len, seed);
    if (file)
        fclose(file);
    free(block);
    return seed;
}

/* The files that pass the test, which may be NULL, down to `levels` below the folder. */
static uint64_t of_folder(const char *path, NameTest counts, int levels, uint64_t seed)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    Text child = {0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        text_clear(&child);
        text_printf(&child, "%s/%s", path, name);
        bool seen = *name != '.' && stat(child.data, &status) == 0;
        if (seen && S_ISDIR(status.st_mode) && levels)
            seed = of_folder(child.data, counts, levels - 1, fingerprint_text(name, seed));
        if (seen && S_ISREG(status.st_mode) && (!counts || counts(name)))
            seed = of_file(child.data, fingerprint_text(name, seed));
        free(entries[i]);
    }
    free(entries);
    text_free(&child);
    return seed;
}

uint64_t fingerprint_path(const char *path, uint64_t seed)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return seed;
    if (!S_ISREG(status.st_mode))
        return of_folder(path, NULL, DEEPEST_FOLDER, seed);
    Arena arena = {0};
    const char *folder = file_folder(path, &arena);
    if (slice_ends(slice_of(path), ".dll") || slice_ends(slice_of(path), "/corerun") ||
        file_exists(arena_printf(&arena, "%s.dll", path)))
        seed = of_folder(folder, is_library, 0, seed);
    arena_free(&arena);
    return of_file(path, seed);
}

/* The last setting of the name in the plan, or else ours; NULL without either. */
static const char *variable(Strings environment, const char *name)
{
    size_t len = strlen(name);
    for (size_t i = environment.count; i-- > 0;)
        if (strncmp(environment.items[i], name, len) == 0 && environment.items[i][len] == '=')
            return environment.items[i] + len + 1;
    return getenv(name);
}

static const char *found_in_path(const char *program, Strings environment, Arena *arena)
{
    const char *list = variable(environment, "PATH");
    for (Slice rest = slice_of(list ? list : ""); rest.len;) {
        size_t end = slice_find(rest, ":");
        const char *path = arena_printf(arena, "%.*s/%s", (int)end, rest.data, program);
        if (access(path, X_OK) == 0)
            return path;
        rest = slice_from(rest, end + 1);
    }
    return "";
}

static uint64_t of_runtimes(const char *root, Arena *arena, uint64_t seed)
{
    return root ? of_folder(arena_printf(arena, "%s/shared/Microsoft.NETCore.App", root),
                            is_runtime_core, 1, seed)
                : seed;
}

static uint64_t of_variables(void)
{
    static const char *const harmless[] = {"DOTNET_CLI_",       "DOTNET_NOLOGO", "DOTNET_ROOT",
                                           "DOTNET_GENERATE_",  "DOTNET_SKIP_",  "DOTNET_SDK_",
                                           "DOTNET_RUNNING_IN", "DOTNET_VERSION"};
    uint64_t sum = 0; /* so that their order does not count */
    for (char **setting = environ; *setting; setting++) {
        Slice text = slice_of(*setting);
        bool counts = slice_starts(text, "DOTNET_") || slice_starts(text, "COMPlus_");
        for (size_t i = 0; i < COUNT_OF(harmless); i++)
            counts &= !slice_starts(text, harmless[i]);
        sum += counts ? fingerprint_text(*setting, 0) : 0;
    }
    return sum;
}

static uint64_t of_processor(uint64_t seed)
{
    char line[256];
    FILE *file = fopen("/proc/cpuinfo", "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found =
            slice_starts(slice_of(line), "model name") || slice_starts(slice_of(line), "CPU part");
    if (file)
        fclose(file);
    return fingerprint_text(found ? line : NULL, seed);
}

uint64_t fingerprint_of_setup(Strings files, Strings environment, const char *folder)
{
    Arena arena = {0};
    uint64_t hash = of_processor(of_variables());
    const char *host = found_in_path("dotnet", environment, &arena);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (!i && !strchr(path, '/'))
            path = found_in_path(path, environment, &arena);
        else if (*path != '/')
            path = arena_printf(&arena, "%s/%s", folder, path);
        if (!i && slice_ends(slice_of(path), "/dotnet"))
            host = path;
        hash = fingerprint_path(path, hash);
    }
    host = file_real_path(host, &arena);
    const char *root = host ? file_folder(host, &arena) : NULL;
    const char *stated = variable(environment, "DOTNET_ROOT");
    stated = stated ? file_real_path(stated, &arena) : NULL;
    hash = of_runtimes(root, &arena, hash);
    if (stated && (!root || strcmp(stated, root) != 0))
        hash = of_runtimes(stated, &arena, hash);
    arena_free(&arena);
    return hash;
}
