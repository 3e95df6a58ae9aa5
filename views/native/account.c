/* Every sample, as resolved, ambiguous, or unresolved by cause and module. */
#include "model/core/number.h"
#include "views/native/state.h"
#include "views/page/inputs.h"

#define WORTH_A_FINDING 0.01

static const AccountRow *row_of(const Page *page, RowId row)
{
    return &((const SampleAccount *)native_rows(page))->rows.items[row];
}

static const NativeImage *image_of(const Page *page, RowId row)
{
    uint32_t image = row_of(page, row)->image;
    return image == NO_ID ? NULL : &((const NativeState *)page->state)->native->images.items[image];
}

static bool lacks_pdb(const Page *page, RowId row)
{
    const NativeImage *image = image_of(page, row);
    return image && image->pdb_path && image->module->kind != SYMBOLS_PDB;
}

static const char *module_name(const Page *page, RowId row)
{
    NameId module = row_of(page, row)->module;
    return module ? names_text(page->workspace->names, module) : "(no module)";
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    if (query_has(&page->query, &OPTION_SYMBOLS_MISSING))
        image_pdb_store_path(scratch, page->workspace->names, image_of(page, row));
    else
        text_printf(scratch, "%s: %s", module_name(page, row),
                    naming_brief(row_of(page, row)->naming));
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    bool only_missing = query_has(&page->query, &OPTION_SYMBOLS_MISSING);
    for (RowId row = 0; row < ((const SampleAccount *)native_rows(page))->rows.count; row++)
        if ((!only_missing || lacks_pdb(page, row)) &&
            native_module_is_wanted(page, row_of(page, row)->module) && page_keeps_row(page, row))
            ARRAY_PUSH(*out, row);
}

static Cell get_module(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(names_text(page->workspace->names, row_of(page, row)->module));
    cell.shown = module_name(page, row);
    return cell;
}

static const char *status_of(Naming naming)
{
    return naming > NAMING_AMBIGUOUS ? "unresolved" : naming_key(naming);
}

static Cell get_status(const Page *page, RowId row, Text *scratch)
{
    Naming naming = row_of(page, row)->naming;
    const NativeImage *image = image_of(page, row);
    bool by_map = naming == NAMING_RESOLVED && image && image->module->kind == SYMBOLS_MAP;
    return (Cell){.type = CELL_TEXT,
                  .text = status_of(naming),
                  .shown = by_map                           ? "by linker map"
                           : row_of(page, row)->is_stripped ? "stripped"
                                                            : naming_brief(naming),
                  .tone = naming == NAMING_PDB_MISMATCH ? TONE_BAD
                          : naming || by_map            ? TONE_DOUBT
                                                        : TONE_GOOD};
}

static Cell get_cause(const Page *page, RowId row, Text *scratch)
{
    Naming naming = row_of(page, row)->naming;
    return cell_text(naming > NAMING_AMBIGUOUS ? naming_key(naming) : NULL);
}

static Cell get_reason(const Page *page, RowId row, Text *scratch)
{
    const AccountRow *entry = row_of(page, row);
    if (entry->is_stripped)
        return cell_text("the library is stripped; put its debug file beside it or in "
                         "/usr/lib/debug, and record again");
    return cell_text(native_explain_naming(((const NativeState *)page->state)->trace, entry->image,
                                           entry->naming));
}

static Cell get_self_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share(row_of(page, row)->self, ((const SampleAccount *)native_rows(page))->total);
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const NativeImage *image = image_of(page, row);
    return cell_text(image ? native_symbol_kind_key(image->module->kind) : NULL);
}

static Cell get_file(const Page *page, RowId row, Text *scratch)
{
    return cell_text(image_of(page, row) ? image_of(page, row)->module->file : NULL);
}

static Cell get_identity(const Page *page, RowId row, Text *scratch)
{
    const NativeImage *image = image_of(page, row);
    if (image && image->pdb_path)
        pdb_identity_spell(scratch, &image->pdb);
    return cell_text(text_str(scratch));
}

static Cell get_store_path(const Page *page, RowId row, Text *scratch)
{
    if (image_of(page, row))
        image_pdb_store_path(scratch, page->workspace->names, image_of(page, row));
    return cell_text(text_str(scratch));
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const AccountRow *entry = row_of(page, row);
    const NativeImage *image = image_of(page, row);
    Text text = {0};
    lines_add(out, TONE_STRONG, "%s: %s", module_name(page, row), naming_brief(entry->naming));
    const char *reason = get_reason(page, row, &text).text;
    if (reason)
        lines_add_fact(out, "Cause", "%s", reason);
    if (image && image->module->file)
        lines_add_fact(out, "Symbols", "%s", image->module->file);
    if (get_store_path(page, row, &text).text)
        lines_add_fact(out, "PDB key", "%s", text_str(&text));
    if (image)
        lines_add_fact(out, "Image", "%s, %s at 0x%llx",
                       names_text(page->workspace->names, image->path),
                       show_bytes(image->size).text, (unsigned long long)image->base);
    if (!image && !reason)
        lines_add_fact(out, "Symbols", "the trace holds the names");
    text_free(&text);
}

static bool open_module(const Page *page, RowId row, Jump *jump)
{
    const AccountRow *entry = row_of(page, row);
    if (entry->naming > NAMING_AMBIGUOUS || !image_of(page, row))
        return false;
    native_go_to_functions(page, row, jump, NULL);
    query_set(&jump->query, &OPTION_NATIVE_MODULE, module_name(page, row));
    return true;
}

static void add_findings(Page *page, const SampleAccount *account)
{
    double lacking = 0;
    RowId worst = ROOT_ROW;
    for (RowId row = 0; row < account->rows.count; row++) {
        if (!lacks_pdb(page, row) || row_of(page, row)->naming <= NAMING_AMBIGUOUS)
            continue;
        lacking += row_of(page, row)->self;
        worst =
            worst == ROOT_ROW || row_of(page, row)->self > row_of(page, worst)->self ? row : worst;
    }
    if (worst == ROOT_ROW || !(lacking > WORTH_A_FINDING * account->total))
        return;
    Finding *finding = page_add_finding(
        page, TONE_DOUBT, "%s of the samples have no name for lack of a PDB, mostly in %s",
        show_share(lacking / account->total).text, module_name(page, worst));
    finding->option = &OPTION_SYMBOLS_MISSING;
    finding->value = "";
}

static void summarise(Page *page, const SampleAccount *account)
{
    const NativeState *state = page->state;
    double resolved = account->by_naming[NAMING_RESOLVED];
    double ambiguous = account->by_naming[NAMING_AMBIGUOUS];
    double unresolved = 0;
    for (Naming naming = NAMING_AMBIGUOUS + 1; naming < NAMING_COUNT; naming++)
        unresolved += account->by_naming[naming];
    page_add_fact(page, "total", cell_of(CELL_COUNT, account->total));
    page_add_fact(page, "resolved", cell_of(CELL_COUNT, resolved));
    page_add_fact(page, "ambiguous", cell_of(CELL_COUNT, ambiguous));
    page_add_fact(page, "unresolved", cell_of(CELL_COUNT, unresolved));
    page_add_fact(page, "unresolved_share", cell_share(unresolved, account->total));
    page_add_fact(page, "inferred", cell_of(CELL_COUNT, account->inferred));
    if (!(account->total > 0))
        return;
    const BarPart parts[] = {{resolved / account->total, "█", TONE_GOOD},
                             {ambiguous / account->total, "▒", TONE_DOUBT}};
    lines_add(&page->headline, TONE_PLAIN, "Named    ");
    lines_extend_bar(&page->headline, parts, COUNT_OF(parts), 32);
    lines_extend(&page->headline, TONE_PLAIN, "  of %s",
                 unit_describe(state->trace->ranked->unit, account->total, &page->arena));
    lines_add_fact(&page->headline, "", "%s resolved, %s ambiguous, %s unresolved",
                   show_share(parts[0].share).text, show_share(parts[1].share).text,
                   show_share(unresolved / account->total).text);
    if (account->inferred > 0)
        lines_add_fact(&page->headline, "",
                       "%s are named after the nearest symbol, which may be wrong",
                       show_share(account->inferred / account->total).text);
    add_findings(page, account);
}

static void free_rows(void *rows)
{
    ARRAY_FREE(((SampleAccount *)rows)->rows);
}

FIELDS_OF(row_of)

void native_list_account(Page *page)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_module};
    bool only_missing = query_has(&page->query, &OPTION_SYMBOLS_MISSING);
    const Column columns[] = {
        {"module", "Module", get_module, .left = true,
         .audience = only_missing ? FOR_SCRIPTS : FOR_ALL, .help = "the DLL or executable"},
        {"self", "Self", FIELD_AS(native_weight_cell, row_of, self), .width = 6,
         .help = "the share of all samples in its own code, in this state"},
        {"total", "Total", FIELD_AS(native_weight_cell, row_of, total), .width = 6, .drop_rank = 2,
         .help = "the share of all samples with such a frame anywhere on the stack"},
        {"amount", native_amount_title(page), FIELD(CELL_COUNT, row_of, self), .width = 9,
         .drop_rank = 3, .audience = FOR_PEOPLE, .help = "Self as an amount, in place of a share"},
        {"status", "Symbols", get_status, .width = 15, .drop_rank = 1, .left = true,
         .help = "resolved: the function is known. ambiguous: the linker merged several functions. "
                 "Otherwise, why there is no name"},
        {"store_path", "Path in a symbol store", get_store_path,
         .audience = only_missing ? FOR_ALL : FOR_SCRIPTS, .left = true,
         .help = "append it to a symbol server's address to download the PDB, and save it under "
                 "the same path in a --symbols folder"},
        {"self_share", .get = get_self_share},
        {"cause", .get = get_cause, .left = true},
        {"reason", .get = get_reason, .left = true},
        {"symbols", .get = get_kind, .left = true},
        {"symbol_file", .get = get_file, .left = true},
        {"pdb_identity", .get = get_identity, .left = true},
    };
    const NativeState *state = page->state;
    SampleAccount *account = native_keep_rows(page, sizeof *account, free_rows);
    *account = native_account_for_samples(state->trace, state->profile.work);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "self";
    page->empty = !(account->total > 0) ? "There are no samples in this scope."
                  : only_missing        ? "No PDB is missing for the modules that have samples."
                                        : "No module matches.";
    summarise(page, account);
}
