/* What the parts of the two native views share. */
#pragma once

#include "model/cost/profile.h"
#include "model/native/cost.h"
#include "views/native/view.h"

typedef struct {
    const NativeCode *native;
    const Trace *trace; /* NULL for a PDB, a binary or a map by itself */
    CostProfile profile;
    const Input *baseline; /* may be NULL */
    void *rows;            /* of the mode */
} NativeState;

bool native_has_images(const Workspace *workspace); /* in a trace */
/* Chooses the input and tallies its scope. The state is NULL when there is no input. */
bool native_begin(Page *page, Error *error);
/* The same for the baseline, which must be there. The page frees it. NULL on failure. */
NativeState *native_begin_base(Page *page, Error *error);
/* Zeroed storage for a mode's rows. */
NEVER_NULL void *native_keep_rows(Page *page, size_t size, void (*free_rows)(void *rows));
/* Fails when more than one of these options is set. The list ends with NULL. */
bool native_check_modes(const Query *query, const Option *const *modes, Error *error);

static inline void *native_rows(const Page *page)
{
    return ((const NativeState *)page->state)->rows;
}

/* Whether the module is one that --module asks for. */
bool native_module_is_wanted(const Page *page, NameId module);
/* The image that --module names or, without it, the most sampled one that has symbols. */
bool native_choose_image(Page *page, uint32_t *image, Error *error);
/* A weight that people read as a share of the scope. */
Cell native_weight_cell(const Page *page, RowId row, double weight, Text *scratch);
const char *native_amount_title(const Page *page); /* of a column in the unit of the samples */
Cell native_share_cell(const Page *page, RowId row, double weight, Text *scratch);
Cell native_address_cell(uint32_t rva, Text *scratch);
Cell native_rva_cell(const Page *page, RowId row, double rva, Text *scratch); /* for a field */
Cell native_names_cell(NameList names, Text *scratch);
bool native_parse_address(Slice text, uint64_t *address);
/* Leads to the function's disassembly. */
bool native_open_function(const Page *page, uint32_t image, uint32_t function, Jump *jump);
bool native_disassemble_row(const Page *page, RowId row, Jump *jump); /* of the list of functions */
bool native_go_to_cost(const Page *page, RowId row, Jump *jump, Text *message);

/* Each gives the page its rows. */
void native_list_account(Page *page);
bool native_list_sizes(Page *page, Error *error);
bool native_list_addresses(Page *page, Error *error);
void native_list_functions(Page *page);
void native_list_mechanisms(Page *page);
void native_add_mechanism_finding(Page *page);
bool native_list_code(Page *page, Error *error);

/* The sampled functions or, for a file by itself, all of them. */
NativeCost native_functions_of(const NativeState *state, bool all_managed);
Chain native_chain_of(const NativeState *state, const FunctionCost *function);
void native_add_all_functions(const NativeCode *native, uint32_t image, FunctionCosts *out);
bool native_function_matches(const NativeState *state, const FunctionCost *function,
                             const char *pattern);
void chain_add_facts(Page *page, const Chain *chain);
bool listing_next_tier(const Page *page, RowId row, Jump *jump, const Option *option,
                       Text *message);
bool listing_go_to_hottest(const Page *page, RowId row, Jump *jump, Text *message);
