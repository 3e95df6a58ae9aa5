#include "views/native/listing.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/sort.h"

typedef struct {
    const FunctionCost *best;
    size_t count;
} FunctionMatch;

static void consider(FunctionMatch *choice, const FunctionCost *function)
{
    const FunctionCost *best = choice->best;
    if (!best || function->self > best->self ||
        (function->self == best->self && function->total > best->total))
        choice->best = function;
    choice->count++;
}

/* A whole name picks that function, even where it is a part of others. */
static FunctionMatch choose(const Page *page, const FunctionCosts *functions, const char *pattern)
{
    const NativeCode *native = ((const NativeState *)page->state)->native;
    FunctionMatch choice = {0};
    for (int exact = 1; exact >= 0 && !choice.count; exact--) {
        for (size_t i = 0; i < functions->count; i++) {
            const FunctionCost *function = &functions->items[i];
            if (native_module_is_wanted(page, function->module) &&
                (exact ? strcmp(function->name, pattern) == 0
                       : native_function_matches(native, function, pattern)))
                consider(&choice, function);
        }
    }
    return choice;
}

static bool is_same_function(const NativeCode *native, const FunctionCost *a, const FunctionCost *b)
{
    if (a->image == NO_ID || b->image == NO_ID)
        return a->image == b->image && a->name == b->name && a->module == b->module;
    return a->function == b->function &&
           native_module(native, a->image) == native_module(native, b->image);
}

static bool find_by_address(Page *page, uint64_t address, FunctionCost *found, Error *error)
{
    const NativeCode *native = ((const NativeState *)page->state)->native;
    if (!native_choose_image(page, &found->image, error))
        return false;
    const NativeImage *image = &native->images.items[found->image];
    uint64_t rva = address - (address >= image->base ? image->base : 0);
    found->module = image->name;
    found->function = rva < NO_ID ? native_function_at_rva(image->module, (uint32_t)rva) : NO_ID;
    return found->function != NO_ID ||
           error_set(error, "no function of %s holds 0x%llx; `clrlens symbols --sizes` lists them",
                     names_text(native->names, image->name), (unsigned long long)address);
}

/* Sampled functions come first, then the hosts of inlined ones, and then all that have symbols. */
static bool find_by_name(Page *page, const NativeCost *cost, const char *pattern,
                         FunctionCost *found, Error *error)
{
    const NativeState *state = page->state;
    FunctionCosts others = {0};
    FunctionMatch choice = choose(page, &cost->functions, pattern);
    if (!choice.best && state->trace) {
        others = native_inlined_costs(state->trace, state->profile.work);
        choice = choose(page, &others, pattern);
        if (choice.best)
            page_warn(page, "native.inlined", "%s was inlined; this is a function that holds it",
                      choice.best->name);
    }
    if (!choice.best && state->trace) {
        others.count = 0;
        for (uint32_t i = 0; i < state->native->images.count; i++)
            if (native_module_is_wanted(page, state->native->images.items[i].name))
                native_add_all_functions(state->native, i, &others);
        choice = choose(page, &others, pattern);
    }
    if (choice.count > 1)
        page_warn(page, "native.several",
                  "%zu functions match '%s', and this is the %s; "
                  "--filter lists them",
                  choice.count, pattern, choice.best->total > 0 ? "most sampled" : "first");
    if (choice.best)
        *found = (FunctionCost){choice.best->name, choice.best->module, choice.best->image,
                                .function = choice.best->function};
    ARRAY_FREE(others);
    return choice.count ||
           error_set(error,
                     "no native function matches '%.200s'; it may have been inlined, or "
                     "its PDB may be missing: see `clrlens symbols`",
                     pattern);
}

typedef struct {
    uint32_t rva;
    double self, called;
} Sampled;

typedef ARRAY(Sampled) SampledList;

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const Sampled *)a)->rva, ((const Sampled *)b)->rva);
}

static SampledList sampled_addresses(const NativeState *state, const NativeCost *cost,
                                     FunctionCost *function)
{
    SampledList list = {0};
    ARRAY_RESERVE(list, 1);
    for (VersionId id = 0; state->trace && id < state->trace->versions.count; id++) {
        uint32_t row = cost->function_by_version[id];
        if (row == NO_ID || !is_same_function(state->native, &cost->functions.items[row], function))
            continue;
        *function = cost->functions.items[row];
        const NativeSite *site = native_site_of(state->trace, id);
        if (site)
            ARRAY_PUSH(list,
                       (Sampled){site->rva, cost->self_by_version[id], cost->calls_by_version[id]});
    }
    qsort(list.items, list.count, sizeof *list.items, by_address);
    return list;
}

typedef struct {
    FunctionListing *listing;
    NativeStore *store;
    SourceFrames frames, shown;
    ManagedLine managed;
} ListingBuilder;

static const char *source_text(ListingBuilder *lister, const SourceFile *file, uint32_t line)
{
    const SourceText *source = lister->store->source(lister->store, file);
    Slice text = line && line <= source->lines.count ? slice_trim(source->lines.items[line - 1])
                                                     : slice_of("");
    char *kept = arena_copy(&lister->listing->arena, text.data, text.len);
    for (char *tab = kept; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return kept;
}

static void add_managed_line(ListingBuilder *lister, const SourceFrame *frame, ListingEntry entry)
{
    FunctionListing *listing = lister->listing;
    ManagedLine line =
        chain_managed_line(lister->store, frame, listing->chain.start.line, &listing->arena);
    if (!line.path || (lister->managed.path && line.line == lister->managed.line &&
                       strcmp(line.path, lister->managed.path) == 0))
        return;
    lister->managed = line;
    entry.kind = ENTRY_MANAGED_LINE;
    entry.frame = (SourceFrame){frame->function, {line.path, slice_of("")}, line.line};
    entry.text = "";
    ARRAY_PUSH(listing->entries, entry);
}

static bool is_same_line(const SourceFrame *a, const SourceFrame *b)
{
    return a->line == b->line && a->file.path == b->file.path && a->function == b->function;
}

static void add_code(ListingBuilder *lister, ListingEntry code)
{
    FunctionListing *listing = lister->listing;
    SourceFrames *frames = &lister->frames;
    listing->chain.module->locate(listing->chain.module, listing->function.function,
                                  code.instruction.rva, frames);
    size_t depth = 0;
    while (depth < MIN(frames->count, lister->shown.count) &&
           is_same_line(&frames->items[depth], &lister->shown.items[depth]))
        depth++;
    /* After inlined code, the line that called it goes on. */
    depth -= depth == frames->count && depth < lister->shown.count;
    for (; depth < frames->count; depth++) {
        const SourceFrame *frame = &frames->items[depth];
        ListingEntry entry = {
            ENTRY_SOURCE_LINE, {.rva = code.instruction.rva}, *frame, .depth = (uint32_t)depth};
        if (!frame->file.path && !depth)
            continue;
        if (!depth && listing->chain.managed.evidence)
            add_managed_line(lister, frame, entry);
        entry.text = frame->file.path ? source_text(lister, &frame->file, frame->line) : "";
        ARRAY_PUSH(listing->entries, entry);
    }
    code.frame = ARRAY_LAST(*frames);
    code.depth = (uint32_t)frames->count - 1;
    ARRAY_PUSH(listing->entries, code);
    SourceFrames spare = lister->shown;
    lister->shown = *frames;
    *frames = spare;
}

static void add_entries(ListingBuilder *lister, const SampledList *sampled)
{
    const Disassembly *code = &lister->listing->chain.code;
    const Sampled *next = sampled->items;
    const Sampled *end = next + sampled->count;
    for (size_t i = 0; i < code->instructions.count || next < end; i++) {
        ListingEntry entry = {.kind = ENTRY_ADDRESS, .text = ""};
        if (i < code->instructions.count) {
            entry.instruction = code->instructions.items[i];
            entry.kind = entry.instruction.flow == FLOW_UNDECODED ? ENTRY_UNDECODED
                         : entry.instruction.flow == FLOW_TABLE   ? ENTRY_TABLE
                                                                  : ENTRY_INSTRUCTION;
            entry.text = entry.instruction.text;
        } else {
            entry.instruction = (Instruction){next->rva, 1, .target = NO_ID};
        }
        for (; next < end && next->rva < entry.instruction.rva + entry.instruction.size; next++) {
            entry.self += next->self;
            entry.called += next->called;
        }
        add_code(lister, entry);
    }
}

bool listing_build(Page *page, FunctionListing *listing, Error *error)
{
    const NativeState *state = page->state;
    const char *wanted = query_text(&page->query, &OPTION_NATIVE_FUNCTION);
    uint64_t address = 0;
    bool is_address =
        slice_starts(slice_of(wanted), "0x") && native_parse_address(slice_of(wanted), &address);
    NativeCost cost = is_address && !state->trace ? (NativeCost){0} : native_functions_of(state);
    FunctionCost *function = &listing->function;
    bool ok = is_address ? find_by_address(page, address, function, error)
                         : find_by_name(page, &cost, wanted, function, error);
    if (ok) {
        SampledList sampled = sampled_addresses(state, &cost, function);
        listing->chain =
            chain_follow(state->native, function->image, function->function, function->name);
        ListingBuilder lister = {.listing = listing, .store = state->native->store};
        add_entries(&lister, &sampled);
        ARRAY_FREE(lister.frames);
        ARRAY_FREE(lister.shown);
        ARRAY_FREE(sampled);
    }
    native_cost_free(&cost);
    return ok;
}

void listing_free(void *pointer)
{
    FunctionListing *listing = pointer;
    chain_free(&listing->chain);
    ARRAY_FREE(listing->entries);
    arena_free(&listing->arena);
}
