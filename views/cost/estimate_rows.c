/* A row for each center, which opens into a row for each replicate. */
#include <math.h>

#include "model/core/number.h"
#include "views/cost/estimate.h"
#include "views/method/options.h"

enum { RANGE_WIDTH = 16, CENTERS_DETAILED = 3 };

static const EstimateState *state_of(const Page *page)
{
    return page->state;
}

static const Center *center_of_row(const Page *page, RowId row)
{
    return &state_of(page)->estimate.centers.items[(CenterId)row].center;
}

/* NULL for a center's own row. */
static const Replicate *replicate_of(const Page *page, RowId row)
{
    return row >> 32 ? &state_of(page)->estimate.replicates.items[(row >> 32) - 1] : NULL;
}

static ShareEstimate share_of(const Page *page, RowId row)
{
    CenterId center = (CenterId)row;
    const Replicate *replicate = replicate_of(page, row);
    if (!replicate)
        return state_of(page)->shares[center];
    double self = estimate_replicate_weights(replicate, &center, 1).self;
    return (ShareEstimate){.mean = self / replicate->whole,
                           .low = self / replicate->whole,
                           .high = (self + replicate->unknown) / replicate->whole};
}

/* Summed over the row's replicates; `total_share` gets their mean. */
static Weights weights_of(const Page *page, RowId row, double *total_share)
{
    const Estimate *estimate = &state_of(page)->estimate;
    const Replicate *only = replicate_of(page, row);
    CenterId center = (CenterId)row;
    Weights sum = {0};
    double shares = 0;
    double count = 0;
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        if (replicate->whole <= 0 || (only && only != replicate))
            continue;
        Weights weights = estimate_replicate_weights(replicate, &center, 1);
        sum.self += weights.self;
        sum.total += weights.total;
        shares += weights.total / replicate->whole;
        count++;
    }
    if (total_share)
        *total_share = count > 0 ? shares / count : NAN;
    return sum;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const Center *center = center_of_row(page, row);
    const Replicate *replicate = replicate_of(page, row);
    return replicate
               ? (Cell){CELL_TEXT, .text = center->name, .shown = replicate->input->name}
               : (Cell){CELL_TEXT, .text = center->name,
                        .brief = center->name + (*center->name == '[' ? 0 : center->parts.type)};
}

static Cell get_replicate(const Page *page, RowId row, Text *scratch)
{
    return cell_text(replicate_of(page, row) ? replicate_of(page, row)->input->name : NULL);
}

static Cell get_self(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_COUNT, weights_of(page, row, NULL).self);
}

static Cell get_total(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_COUNT, weights_of(page, row, NULL).total);
}

static Cell get_total_share(const Page *page, RowId row, Text *scratch)
{
    double share = NAN;
    weights_of(page, row, &share);
    return cell_of(CELL_SHARE, share);
}

static Cell get_self_share(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, share_of(page, row).mean);
}

static Cell get_low(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, share_of(page, row).low);
}

static Cell get_high(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_SHARE, share_of(page, row).high);
}

static Status status_of(const Page *page, RowId row, Text *reason)
{
    const EstimateState *state = state_of(page);
    return estimate_judge(&state->estimate, &state->shares[(CenterId)row], &state->rules, reason);
}

static Cell get_evidence(const Page *page, RowId row, Text *scratch)
{
    static const Cell cells[] = {
        [STATUS_PASS] = {CELL_TEXT, TONE_GOOD, .text = "pass", .shown = "yes"},
        [STATUS_INCONCLUSIVE] = {CELL_TEXT, TONE_DOUBT, .text = "inconclusive",
                                 .shown = "can't tell"},
        [STATUS_FAIL] = {CELL_TEXT, TONE_QUIET, .text = "fail", .shown = "no"},
    };
    return replicate_of(page, row) ? BLANK_CELL : cells[status_of(page, row, NULL)];
}

static Cell get_supported(const Page *page, RowId row, Text *scratch)
{
    return replicate_of(page, row) ? UNKNOWN_CELL
                                   : cell_flag(status_of(page, row, NULL) == STATUS_PASS);
}

/* The minimum is a third of the way along, and each step is 35% more than the last. */
static int step_of(double share, double minimum)
{
    double steps = log(fmax(share, 1e-9) / fmax(minimum, 1e-3)) / log(1.35);
    return (int)fmin(fmax(round(steps) + RANGE_WIDTH / 3.0, 0), RANGE_WIDTH - 1);
}

static Cell get_range(const Page *page, RowId row, Text *scratch)
{
    ShareEstimate share = share_of(page, row);
    double minimum = state_of(page)->rules.min_share;
    if (isnan(share.low))
        return UNKNOWN_CELL;
    for (int step = 0; step < RANGE_WIDTH; step++)
        text_add(scratch,
                 step >= step_of(share.low, minimum) && step <= step_of(share.high, minimum) ? "█"
                 : step == step_of(minimum, minimum)                                         ? "│"
                                                                                             : " ");
    return (Cell){CELL_SHARE, get_evidence(page, row, scratch).tone, share.low,
                  .shown = text_str(scratch)};
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const EstimateState *state = state_of(page);
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    if (parent != ROOT_ROW) {
        for (uint32_t i = 0; i < state->estimate.replicates.count; i++)
            ARRAY_PUSH(*out, map_pair(i + 1, (CenterId)parent));
        return;
    }
    size_t count = state->pattern ? state->named.count : state->estimate.centers.count;
    for (size_t i = 0; i < count; i++) {
        RowId row = state->pattern ? state->named.items[i] : i;
        if ((state->pattern || state->shares[row].mean > 0) &&
            (!filter || estimate_center_matches(&state->estimate.centers.items[row], filter)))
            ARRAY_PUSH(*out, row);
    }
}

static bool has_children(const Page *page, RowId row)
{
    return !replicate_of(page, row);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return replicate_of(page, row) ? replicate_of(page, row)->input->name
                                   : center_of_row(page, row)->name;
}

static void describe_replicate(const Replicate *replicate, CenterId center, Lines *out)
{
    double self = estimate_replicate_weights(replicate, &center, 1).self;
    if (replicate->whole > 0)
        lines_add(out, TONE_PLAIN, "%6s  %s of %s samples, %s unknown  %s",
                  show_share(self / replicate->whole).text, show_count(self).text,
                  show_count(replicate->whole).text, show_count(replicate->unknown).text,
                  replicate->input->name);
    if (replicate->fault)
        lines_add(out, TONE_DOUBT, "%s: %s", replicate->input->name, replicate->fault);
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Estimate *estimate = &state_of(page)->estimate;
    size_t only = (size_t)(row >> 32); /* the replicate's number, from 1 */
    lines_add(out, TONE_STRONG, "%s", center_of_row(page, row)->name);
    if (!only && !state_of(page)->pattern) {
        Text reason = {0};
        status_of(page, row, &reason);
        lines_add(out, TONE_PLAIN, "It %s.", text_str(&reason));
        text_free(&reason);
    }
    for (size_t i = 0; i < estimate->replicates.count; i++)
        if (!only || only == i + 1)
            describe_replicate(&estimate->replicates.items[i], (CenterId)row, out);
}

static bool open_method(const Page *page, RowId row, Jump *jump)
{
    const StableCenter *known = &state_of(page)->estimate.centers.items[(CenterId)row];
    return !replicate_of(page, row) && known->role == CENTER_FUNCTION && !known->center.is_group &&
           method_open_row(page, row, jump);
}

FIELDS_OF(center_of_row)

void cost_list_estimates(Page *page)
{
    static const RowSource rows = {children, identity, has_children, .detail = detail,
                                   .open = open_method};
    static const Column columns[] = {
        {"name", "Name", get_name, .left = true, .is_name = true,
         .help = "a method or group; it opens into a row for each trace"},
        {"module", "Module", TEXT_FIELD(center_of_row, module), .width = 20, .drop_rank = 3,
         .help = "the assembly or native library that holds it"},
        {"self", .get = get_self},
        {"total", .get = get_total},
        {"self_share", "Self", get_self_share, .width = 6,
         .help = "its share of the samples in its own code, as the mean of the traces"},
        {"total_share", .get = get_total_share},
        {"low", "Low", get_low, .width = 6,
         .help = "the lower 95% confidence bound of Self, from named samples alone"},
        {"high", "High", get_high, .width = 6,
         .help = "the upper 95% confidence bound of Self, if all unnamed samples were its own"},
        {"range", "Bounds", get_range, .width = RANGE_WIDTH, .drop_rank = 2, .audience = FOR_PEOPLE,
         .help = "Low to High on a log scale; the line marks --min-share"},
        {"status", "Above min", get_evidence, .width = 10, .left = true,
         .help = "whether Self is above --min-share, as the gate --center would say"},
        {"supported", .get = get_supported},
        {"replicate", .get = get_replicate, .left = true},
    };
    const EstimateState *state = state_of(page);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "self_share";
    page->names_methods = true;
    page->shows_details = state->pattern && state->named.count <= CENTERS_DETAILED;
}
