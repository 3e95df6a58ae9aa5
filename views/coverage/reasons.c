/* Why a method had no R2R code, as cells, details and warnings. */
#include "views/coverage/state.h"
#include "views/coverage/view.h"
#include "views/page/page_inputs.h"

static bool has_status(KindSet kinds, const char *status)
{
    if (strcmp(status, "no-r2r") == 0)
        return !(kinds & KIND_BIT(CODE_R2R));
    Text own = {0};
    kind_set_status(kinds, &own);
    bool has = strcmp(text_str(&own), status) == 0;
    text_free(&own);
    return has;
}

bool coverage_lists_method(const Page *page, MethodId method)
{
    const CoverageState *state = page->state;
    const char *status = query_text(&page->query, &OPTION_COVERAGE_STATUS);
    const char *within = query_text(&page->query, &OPTION_COVERAGE_WITHIN);
    if (status && !has_status(state->coverage.methods[method].kinds, status))
        return false;
    if (!within || !query_is(&page->query, &OPTION_COVERAGE_GROUP, "reason"))
        return true;
    ReasonKind kind = reason_of_method(&state->images, method).kind;
    return kind && strcmp(reason_key(kind), within) == 0;
}

Cell coverage_why_cell(const Reason *reason, Text *scratch)
{
    if (!reason->kind)
        return BLANK_CELL;
    reason_add_both(reason, scratch);
    size_t shown_at = scratch->len + 1;
    text_add_char(scratch, '\0');
    text_printf(scratch, "%s%s", reason_title(reason->kind), reason->is_guess ? "?" : "");
    Cell cell = cell_text(text_str(scratch));
    cell.shown = scratch->data + shown_at;
    return cell;
}

void coverage_describe_reason(const Reason *reason, Lines *out)
{
    if (!reason->kind)
        return;
    Text text = {0};
    /* A small screen cuts the end, and the row names the reason already. */
    reason_add_remedy(reason, &text);
    lines_add_fact(out, "Fix", "%s", text_str(&text));
    text_clear(&text);
    reason_add_cause(reason, &text);
    lines_add_fact(out, "No R2R", "%s", text_str(&text));
    text_free(&text);
}

void coverage_describe_why(const Page *page, const Coverage *coverage, MethodId method, Lines *out)
{
    if (traced_method_had_r2r(coverage->trace, &coverage->trace->methods.items[method]))
        return;
    ModuleImages images = module_images_of(coverage);
    AssemblySet *set = NULL;
    Error unused;
    if (page_open_assemblies(page, &OPTION_ASSEMBLIES, &set, &unused) && set)
        module_images_find(&images, page->workspace->assemblies, set, false);
    Reason reason = reason_of_method(&images, method);
    coverage_describe_reason(&reason, out);
    module_images_free(&images);
}

void coverage_warn_of_files(Page *page, const ModuleImages *images)
{
    enum { MOST_NAMED = 3 };
    static const char *const problems[] = {
        [FILE_DAMAGED] = "is damaged, or is a reference assembly",
        [FILE_SEVERAL_BUILDS] = "is there in several builds",
        [FILE_OTHER_BUILD] = "is of another build than the one in the trace",
        [FILE_OTHER_R2R] = "has the traced IL, but not the R2R code that ran",
        [FILE_LACKS_COMPOSITE] = "needs a composite image that is missing, or of another build",
    };
    const Trace *trace = images->coverage->trace;
    Text missing = {0};
    size_t missing_count = 0;
    for (size_t i = 0; i < trace->modules.count; i++) {
        const ModuleImage *image = &images->modules[i];
        const Module *module = &trace->modules.items[i];
        if (image->fit == FILE_MISSING && image->without_r2r && missing_count++ < MOST_NAMED) {
            text_separate(&missing, ", ");
            text_add(&missing, trace_text(trace, module->name));
        } else if (image->fit > FILE_MISSING) {
            page_warn(page, "coverage.wrong-assembly",
                      "%s: %s, so it is not used; give --assemblies a copy of %s",
                      image->path ? image->path : trace_text(trace, module->name),
                      problems[image->fit], trace_text(trace, module->path));
        }
    }
    if (missing_count > MOST_NAMED)
        text_printf(&missing, " and %zu more", missing_count - MOST_NAMED);
    if (missing_count)
        page_warn(page, "coverage.missing-assembly",
                  "--assemblies lacks %s, so only the trace says why methods there had no R2R "
                  "code; add the folder with another --assemblies",
                  text_str(&missing));
    text_free(&missing);
}
