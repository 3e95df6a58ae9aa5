/* Chooses single CSEs on a release JIT, which ignores JitCSEMask. Preloaded into a benchmark, it
 * stands in for libclrjit.so, and wraps two virtual methods of the real one in memory.
 * docs/cse.md says what it rests on. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "lab/shim/shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/shim/places.h"

#define EXPORTED __attribute__((visibility("default")))
#define HEURISTIC_NAME "Standard CSE Heuristic"
#define VERSION_MARK "@(#)Version "

enum { OLDEST_RUNTIME = 9, NEWEST_RUNTIME = 11 };
enum { CHECK_SLOTS_BEFORE_NAME = 5, NAME_PROLOG_BYTES = 16, LEA_BYTES = 7, MOST_SEGMENTS = 16 };

/* The first fields of three of the JIT's own types. */
typedef struct {
    void *vtable, *compiler;
    uint32_t counts[2];
    void **sorted;
    size_t sorted_bytes;
} Heuristic;

typedef struct {
    Heuristic *heuristic;
    void *descriptor;
    uint32_t number;
    double defs, uses;
    uint32_t cost, size;
} Candidate;

typedef struct {
    void *method, *scope;
    const uint8_t *il;
    uint32_t il_size;
} MethodInfo;

typedef bool PromotionCheck(Heuristic *heuristic, Candidate *candidate);
typedef int CompileMethod(void *jit, void *runtime, MethodInfo *method, unsigned flags,
                          uint8_t **entry, uint32_t *size);

typedef struct {
    Candidate candidate;
    unsigned attempt;
    bool chosen, performed;
} Decision;

typedef struct {
    bool masked;
    PlacedMethod method;
    size_t count;
    Decision decisions[SHIM_MOST_CANDIDATES];
} Compilation;

typedef struct {
    const uint8_t *start, *end;
} Segment;

typedef struct {
    Segment data[MOST_SEGMENTS], code, relro;
    size_t data_count;
    const uint8_t *inside; /* any address in it */
} Image;

static void *real_jit;
static PromotionCheck *real_check;
static CompileMethod *real_compile;
static int log_file = -1;
static const char *listing_path;
static long runtime_version;
static bool has_mask, logs_places;
static uint64_t wanted_method, mask;
/* By value, since an exception may pass through compile_method. */
static _Thread_local Compilation current;

static void refuse(const char *reason)
{
    dprintf(log_file, "refused %s\n", reason);
}

static bool promotion_check(Heuristic *heuristic, Candidate *candidate)
{
    bool chosen = real_check(heuristic, candidate);
    size_t count = heuristic->sorted_bytes / sizeof(void *);
    unsigned attempt = 0;
    bool plausible = count <= SHIM_MOST_CANDIDATES && candidate->heuristic == heuristic;
    while (plausible && attempt < count && heuristic->sorted[attempt] != candidate->descriptor)
        attempt++;
    if (!plausible || attempt == count) {
        refuse("this JIT keeps its CSE candidates in a layout that the shim does not know");
        return chosen;
    }
    if (logs_places && !current.count)
        places_note(current.method, heuristic->sorted, count);
    bool performed = current.masked ? mask >> attempt & 1 : chosen;
    /* With JitOptRepeat, only the first pass is told. */
    if (!current.count || attempt > current.decisions[current.count - 1].attempt)
        current.decisions[current.count++] = (Decision){*candidate, attempt, chosen, performed};
    return performed;
}

/* FNV-1a. The IL is all that names a method from one process to the next. */
static uint64_t key_of(const MethodInfo *method)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (uint32_t i = 0; i < method->il_size; i++)
        hash = (hash ^ method->il[i]) * 0x100000001b3U;
    return hash;
}

static off_t listing_size(void)
{
    struct stat status;
    return listing_path && stat(listing_path, &status) == 0 ? status.st_size : 0;
}

/* One write, so that the lines of two threads do not mix. */
static void log_compilation(uint64_t key, uint32_t size)
{
    char *text = NULL;
    size_t len = 0;
    FILE *out = open_memstream(&text, &len);
    if (!out)
        return;
    fprintf(out, "compiled %" PRIx64 " %" PRIu32 "\n", key, size);
    for (size_t i = 0; i < current.count; i++) {
        const Decision *decision = &current.decisions[i];
        const Candidate *seen = &decision->candidate;
        fprintf(out, "cse %u %" PRIu32 " %" PRIu32 " %" PRIu32 " %.0f %.0f %d %d\n",
                decision->attempt, seen->number, seen->cost, seen->size,
                seen->defs * SHIM_WEIGHT_SCALE, seen->uses * SHIM_WEIGHT_SCALE, decision->chosen,
                decision->performed);
    }
    if (logs_places && current.count)
        places_write(out);
    if (fclose(out) == 0 && write(log_file, text, len) < 0)
        perror("clrlens shim");
    free(text);
}

static int compile_method(void *jit, void *runtime, MethodInfo *method, unsigned flags,
                          uint8_t **entry, uint32_t *size)
{
    /* A compilation can run a class constructor, which is compiled in turn. */
    bool outer_masked = current.masked;
    PlacedMethod outer_method = current.method;
    uint64_t key = key_of(method);
    off_t listed = listing_size();
    current.masked = has_mask && key == wanted_method;
    current.method = (PlacedMethod){method->il, method->il_size, runtime_version};
    current.count = 0;
    int result = real_compile(jit, runtime, method, flags, entry, size);
    fflush(NULL); /* the JIT buffers its listings */
    if (result == 0 && listing_size() != listed)
        log_compilation(key, *size);
    current.masked = outer_masked;
    current.method = outer_method;
    current.count = 0;
    return result;
}

static int find_image(struct dl_phdr_info *info, size_t size, void *context)
{
    Image *wanted = context;
    Image image = {.inside = wanted->inside};
    for (size_t i = 0; i < info->dlpi_phnum && image.data_count < MOST_SEGMENTS; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const uint8_t *start = (const uint8_t *)(info->dlpi_addr + header->p_vaddr);
        Segment segment = {start, start + header->p_memsz};
        if (header->p_type == PT_GNU_RELRO)
            image.relro = segment;
        if (header->p_type == PT_LOAD && header->p_flags & PF_X)
            image.code = segment;
        if (header->p_type == PT_LOAD && header->p_flags & PF_R)
            image.data[image.data_count++] = segment;
    }
    if (image.inside < image.code.start || image.inside >= image.code.end)
        return 0;
    *wanted = image;
    return 1;
}

static const char *find_text(const Image *image, const char *text, size_t len)
{
    const char *found = NULL;
    for (size_t i = 0; i < image->data_count && !found; i++)
        found = memmem(image->data[i].start, (size_t)(image->data[i].end - image->data[i].start),
                       text, len);
    return found;
}

static bool is_code(const Image *image, const uint8_t *address)
{
    return address >= image->code.start &&
           address < image->code.end - NAME_PROLOG_BYTES - LEA_BYTES;
}

/* Whether the function starts with `lea rax, [rip + to the text]`. */
static bool returns_text(const uint8_t *function, const char *text)
{
    for (const uint8_t *at = function; at < function + NAME_PROLOG_BYTES; at++) {
        int32_t distance = 0;
        memcpy(&distance, at + 3, sizeof distance);
        if (memcmp(at, "\x48\x8d\x05", 3) == 0)
            return at + LEA_BYTES + distance == (const uint8_t *)text;
        if (*at == 0xc3) /* ret */
            break;
    }
    return false;
}

/* The vtable slot of PromotionCheck, or NULL unless there is exactly one that could be it. */
static void **find_check_slot(const Image *image)
{
    const char *name = find_text(image, HEURISTIC_NAME, sizeof HEURISTIC_NAME);
    void **found = NULL;
    size_t matches = 0;
    if (!name || !image->relro.start)
        return NULL;
    for (void **slot = (void **)image->relro.start + CHECK_SLOTS_BEFORE_NAME;
         slot < (void **)image->relro.end; slot++) {
        if (is_code(image, *slot) && returns_text(*slot, name)) {
            found = slot - CHECK_SLOTS_BEFORE_NAME;
            matches++;
        }
    }
    return matches == 1 && is_code(image, *found) ? found : NULL;
}

static bool replace_slot(void **slot, void *function)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_size;
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    *slot = function;
    mprotect(page, page_size, PROT_READ);
    return true;
}

/* Returns why not, or NULL. */
static const char *wrap(void ***jit)
{
#ifndef __x86_64__
    return "the shim knows only x64 processors";
#endif
    Image image = {.inside = dlsym(real_jit, "getJit")};
    if (!jit || !dl_iterate_phdr(find_image, &image))
        return "the JIT did not start";
    const char *version = find_text(&image, VERSION_MARK, strlen(VERSION_MARK));
    runtime_version = version ? strtol(version + strlen(VERSION_MARK), NULL, 10) : 0;
    if (runtime_version < OLDEST_RUNTIME || runtime_version > NEWEST_RUNTIME)
        return "the shim knows only the JITs of .NET 9, 10 and 11";
    void **check_slot = find_check_slot(&image);
    void **compile_slot = *jit;
    if (!check_slot || (const uint8_t *)compile_slot < image.relro.start ||
        (const uint8_t *)compile_slot >= image.relro.end)
        return "the shim cannot find the CSE heuristic in this build of the JIT";
    real_check = (PromotionCheck *)*check_slot;
    real_compile = (CompileMethod *)*compile_slot;
    return replace_slot(compile_slot, (void *)compile_method) &&
                   replace_slot(check_slot, (void *)promotion_check)
               ? NULL
               : "the system forbids the shim to change the JIT's memory";
}

EXPORTED void *getJit(void);
EXPORTED void jitStartup(void *host);

void *getJit(void)
{
    return ((void *(*)(void))dlsym(real_jit, "getJit"))();
}

void jitStartup(void *host)
{
    ((void (*)(void *))dlsym(real_jit, "jitStartup"))(host);
    if (real_compile)
        return;
    const char *method_text = getenv(SHIM_METHOD);
    const char *mask_text = getenv(SHIM_MASK);
    has_mask = method_text && mask_text;
    wanted_method = has_mask ? strtoull(method_text, NULL, 16) : 0;
    mask = has_mask ? strtoull(mask_text, NULL, 16) : 0;
    logs_places = getenv(SHIM_PLACES) != NULL;
    listing_path = getenv("DOTNET_JitStdOutFile");
    const char *problem = wrap(getJit());
    if (problem)
        refuse(problem);
}

/* So that what the benchmark starts runs without us. In place, since other threads may be reading
 * the environment. */
static void leave_preload_list(const char *own_path)
{
    char *list = getenv("LD_PRELOAD");
    char *entry = list ? strstr(list, own_path) : NULL;
    if (entry)
        memset(entry, ':', strlen(own_path));
}

typedef void *Open(const char *path, int flags);

__attribute__((noinline)) static void *open_jit(Open *real_open, const char *path, int flags)
{
    const char *other = getenv(SHIM_JIT);
    const char *log_path = getenv(SHIM_LOG);
    Dl_info own;
    if (!dladdr(&log_file, &own))
        return real_open(path, flags);
    leave_preload_list(own.dli_fname);
    if (other)
        return real_open(other, flags);
    if (log_path && log_file < 0)
        log_file = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    real_jit = real_open(path, flags);
    return real_jit && log_file >= 0 ? real_open(own.dli_fname, flags) : real_jit;
}

/* The last call is a jump, so the loader still sees the true caller, and searches its paths. */
EXPORTED void *dlopen(const char *file, int mode)
{
    Open *real_open = (Open *)dlsym(RTLD_NEXT, "dlopen");
    const char *name = file ? strrchr(file, '/') : NULL;
    if (name && strcmp(name, "/libclrjit.so") == 0)
        return open_jit(real_open, file, mode);
    return real_open(file, mode);
}
