#include "views/native/listing.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/source/place.h"
#include "model/source/version_code.h"

typedef struct {
    const FunctionCost *best;
    size_t count; /* the versions of a method, which follow each other, count once */
    const char *last;
} FunctionMatch;

static void consider(FunctionMatch *choice, const FunctionCost *function)
{
    const FunctionCost *best = choice->best;
    if (!best || function->self > best->self ||
        (function->self == best->self && function->total > best->total))
        choice->best = function;
    choice->count += !function->version_number || function->name != choice->last;
    choice->last = function->name;
}

static bool has_tier(const NativeState *side, const FunctionCost *function, const char *tier)
{
    return !tier ||
           (function->version_number &&
            !strcmp(tier,
                    code_kind_key(side->trace->versions.items[function->version_number - 1].kind)));
}

/* A whole name picks that function, even where it is a part of others. */
static FunctionMatch choose(const Page *page, const NativeState *side,
                            const FunctionCosts *functions, const char *pattern, const char *tier)
{
    FunctionMatch choice = {0};
    bool is_known = false;
    for (int exact = 1; exact >= 0 && !is_known; exact--) {
        for (size_t i = 0; i < functions->count; i++) {
            const FunctionCost *function = &functions->items[i];
            if (!native_module_is_wanted(page, function->module) ||
                !(exact ? strcmp(function->name, pattern) == 0
                        : native_function_matches(side, function, pattern)))
                continue;
            is_known = true;
            if (has_tier(side, function, tier))
                consider(&choice, function);
        }
    }
    return choice;
}

static bool is_same_function(const NativeCode *native, const FunctionCost *a, const FunctionCost *b)
{
    if (a->image == NO_ID || b->image == NO_ID)
        return a->image == b->image && a->name == b->name && a->module == b->module &&
               a->version_number == b->version_number;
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
    if (found->function == NO_ID)
        return error_set(error,
                         "no function of %s holds 0x%llx; `clrlens symbols --sizes` lists them",
                         names_text(native->names, image->name), (unsigned long long)address);
    const NativeFunction *function = image->module->function(image->module, found->function);
    found->name = function->managed ? function->managed : function->name;
    return true;
}

/* Sampled functions come first, then the hosts of inlined ones, and then all that have symbols. */
static bool find_by_name(Page *page, const NativeState *state, const NativeCost *cost,
                         const char *pattern, const char *tier, FunctionCost *found, Error *error)
{
    FunctionCosts others = {0};
    FunctionMatch choice = choose(page, state, &cost->functions, pattern, tier);
    if (!choice.best && tier)
        return error_set(error,
                         "no %s code with samples or bytes matches '%.200s'; leave out --tier and "
                         "--against to see which tiers it has",
                         tier, pattern);
    if (!choice.best && state->trace) {
        others = native_inlined_costs(state->trace, state->profile.work);
        choice = choose(page, state, &others, pattern, NULL);
        if (choice.best)
            page_warn(page, "native.inlined",
                      "%s was inlined; this shows a function that it was inlined into",
                      choice.best->name);
    }
    if (!choice.best && state->trace) {
        others.count = 0;
        for (uint32_t i = 0; i < state->native->images.count; i++)
            if (native_module_is_wanted(page, state->native->images.items[i].name))
                native_add_all_functions(state->native, i, &others);
        choice = choose(page, state, &others, pattern, NULL);
    }
    if (choice.count > 1)
        page_warn(page, "native.several",
                  "%zu functions match '%s', and this is the %s; "
                  "--filter lists them",
                  choice.count, pattern, choice.best->total > 0 ? "most sampled" : "first");
    if (choice.best)
        *found = (FunctionCost){choice.best->name, choice.best->module, choice.best->image,
                                .function = choice.best->function,
                                .version_number = choice.best->version_number};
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

/* In recursion, a call counts once for a sample. */
static void add_sampled(SampledList *list, size_t first_of_stack, Sampled sampled)
{
    for (size_t i = first_of_stack; i < list->count; i++)
        if (list->items[i].rva == sampled.rva && list->items[i].called != 0)
            return;
    ARRAY_PUSH(*list, sampled);
}

static SampledList sampled_addresses(const NativeState *state, const NativeCost *cost,
                                     FunctionCost *function)
{
    SampledList list = {0};
    ARRAY_RESERVE(list, 1);
    uint32_t row = NO_ID;
    for (uint32_t i = 0; state->trace && i < cost->functions.count; i++)
        row = is_same_function(state->native, &cost->functions.items[i], function) ? i : row;
    if (row == NO_ID)
        return list;
    *function = cost->functions.items[row];
    CodeSites sites = {0};
    for (size_t i = 0; i < state->profile.by_address.count; i++) {
        const AddressCost *stack = &state->profile.by_address.items[i];
        double weight = stack->cost.work - stack->unplaced;
        size_t first = list.count;
        place_list_sites(&state->profile, stack, &sites);
        for (size_t depth = 0; weight != 0 && depth < sites.count; depth++) {
            CodeSite site = sites.items[depth];
            NativeSite place = {.rva = site.offset};
            if (cost->function_by_version[site.version] != row)
                continue;
            if (function->image != NO_ID &&
                (site.offset != NO_ID || native_site_of(state->trace, site.version)))
                native_site_at(state->trace, site.version, site.offset, &place);
            if (place.rva != NO_ID)
                add_sampled(&list, first,
                            (Sampled){place.rva, depth ? 0 : weight, depth ? weight : 0});
        }
    }
    ARRAY_FREE(sites);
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
    entry.frame = (SourceFrame){frame->function, {line.path, slice_of("")}, .line = line.line};
    entry.text = "";
    ARRAY_PUSH(listing->entries, entry);
}

static bool is_same_line(const SourceFrame *a, const SourceFrame *b)
{
    return a->line == b->line && a->file.path == b->file.path && a->function == b->function &&
           a->between_lines == b->between_lines;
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
        if (!frame->file.path && !depth && !frame->between_lines)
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

static void name_target(FunctionListing *listing, ListingEntry *entry)
{
    const Instruction *instruction = &entry->instruction;
    NativeModule *module = listing->chain.module;
    if (listing->function.image != NO_ID) {
        uint32_t target = instruction->target == NO_ID
                              ? NO_ID
                              : native_function_at_rva(module, instruction->target);
        if (target == NO_ID ||
            (target == listing->function.function && instruction->flow != FLOW_CALL))
            return;
        const NativeFunction *function = module->function(module, target);
        entry->target = function->managed ? function->managed : function->name;
        entry->target_function = target;
    } else if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_BRANCH) {
        const Trace *trace = listing->side->trace;
        VersionId version = listing->function.version_number - 1;
        CallTarget target =
            version_code_target(trace, version, instruction->rva + instruction->size);
        entry->target = target.name;
        entry->target_function = target.version;
        /* It was decoded at address 0. */
        if (instruction->target != NO_ID && instruction->target >= listing->chain.function->size)
            entry->text = arena_printf(&listing->arena, "%.*s 0x%llx",
                                       (int)strcspn(entry->text, " "), entry->text,
                                       (unsigned long long)trace->versions.items[version].start +
                                           (unsigned long long)(int32_t)instruction->target);
    }
}

static void add_entries(ListingBuilder *lister, const SampledList *sampled)
{
    const Disassembly *code = &lister->listing->chain.code;
    const Sampled *next = sampled->items;
    const Sampled *end = next + sampled->count;
    for (size_t i = 0; i < code->instructions.count || next < end; i++) {
        ListingEntry entry = {.kind = ENTRY_ADDRESS, .text = "", .target_function = NO_ID};
        if (i < code->instructions.count) {
            entry.instruction = code->instructions.items[i];
            entry.kind = entry.instruction.flow == FLOW_UNDECODED ? ENTRY_UNDECODED
                         : entry.instruction.flow == FLOW_TABLE   ? ENTRY_TABLE
                                                                  : ENTRY_INSTRUCTION;
            entry.text = entry.instruction.text;
            name_target(lister->listing, &entry);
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

bool listing_build(Page *page, const char *wanted, const char *tier, FunctionListing *listing,
                   Error *error)
{
    const NativeState *state = listing->side;
    uint64_t address = 0;
    bool is_address =
        slice_starts(slice_of(wanted), "0x") && native_parse_address(slice_of(wanted), &address);
    NativeCost cost =
        is_address && !state->trace ? (NativeCost){0} : native_functions_of(state, true);
    FunctionCost *function = &listing->function;
    bool ok = is_address ? find_by_address(page, address, function, error)
                         : find_by_name(page, state, &cost, wanted, tier, function, error);
    if (ok) {
        SampledList sampled = sampled_addresses(state, &cost, function);
        listing->chain = native_chain_of(state, function);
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
