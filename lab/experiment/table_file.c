#include "lab/experiment/table_file.h"

#include <math.h>
#include <string.h>

#include "loaders/cse/folder.h"
#include "loaders/cse/table.h"
#include "model/cse/search.h"

#define OWN_COLUMNS                                                                                \
    "State,Performed,RatioLow,RatioHigh,Launches,Host,Parent,SameAs,Outcome,Method,Error"

/* Each adds a cell and the comma after it. */

static void add_text(Text *out, const char *text)
{
    text = text ? text : "";
    const char *first = text + strspn(text, " ");
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    /* A spreadsheet would run it as a formula. */
    text_printf(out, "%s%s", quote, *first && strchr("=+-@", *first) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            text_add_char(out, '"');
        text_append(out, (unsigned char)*text < ' ' ? "?" : text, 1);
    }
    text_printf(out, "%s,", quote);
}

static void add_number(Text *out, double value, int decimals)
{
    if (isfinite(value))
        text_printf(out, "%.*f", decimals, value);
    text_add_char(out, ',');
}

/* With its 0x, a spreadsheet leaves it as text. */
static void add_mask(Text *out, bool known, uint64_t mask)
{
    text_printf(out, "%s%s,", known ? "0x" : "", known ? cse_mask_text(mask).text : "");
}

static uint64_t stated_mask(const CseBenchmark *benchmark, uint32_t index)
{
    return index == NO_ID || index == CSE_DEFAULT || benchmark->experiments.items[index].folded
               ? CSE_REFERENCE_DEFAULT
               : benchmark->experiments.items[index].mask;
}

static void add_row(Text *out, const CseBenchmark *benchmark, uint32_t index, CseFigures figures,
                    const char *outcome)
{
    enum { NS_PER_US = 1000 };
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    const CseCode *code = &experiment->code;
    add_text(out, benchmark->name);
    add_number(out, index, 0);
    add_text(out, cse_mask_text(stated_mask(benchmark, index)).text);
    add_number(out, code->cse_count, 0);
    add_number(out, code->size, 0);
    add_number(out, code->score, 2);
    add_number(out, code->score / benchmark->experiments.items[CSE_DEFAULT].code.score, 3);
    add_number(out, figures.time / NS_PER_US, figures.time < 100 ? 7 : 4);
    add_number(out, figures.ratio, 3);
    add_text(out, cse_state_names[experiment->state]);
    add_mask(out, experiment->compiled && experiment->has_mask, code->performed);
    add_number(out, figures.low, 3);
    add_number(out, figures.high, 3);
    add_number(out, (double)figures.launches, 0);
    add_text(out, experiment->launches.count ? experiment->launches.items[0].host : NULL);
    add_mask(out, experiment->parent != NO_ID, stated_mask(benchmark, experiment->parent));
    add_mask(out, experiment->original != NO_ID, stated_mask(benchmark, experiment->original));
    add_text(out, outcome);
    add_text(out, benchmark->method);
    add_text(out, experiment->problem);
    out->data[out->len - 1] = '\n';
}

void table_file_write(Store *store)
{
    Text out = {0};
    Arena arena = {0};
    text_add(&out, CSE_REFERENCE_COLUMNS "," OWN_COLUMNS "\n");
    for (size_t i = 0; i < store->results->benchmarks.count; i++) {
        const CseBenchmark *benchmark = store->results->benchmarks.items[i];
        CseStanding standing = cse_standing(store->results, benchmark, &arena);
        const CseFigures *figures = cse_row_figures(benchmark, &arena);
        for (uint32_t at = 0; at < benchmark->experiments.count; at++) {
            /* As in the reference tool's table, a row is something that was tried. */
            const CseExperiment *experiment = &benchmark->experiments.items[at];
            if (!experiment->folded && (at == CSE_DEFAULT || experiment->state > CSE_RUNNING))
                add_row(&out, benchmark, at, figures[at],
                        at == standing.best ? cse_standing_name(standing.kind) : NULL);
        }
    }
    store_write(store, NULL, CSE_TABLE_FILE, text_slice(&out));
    text_free(&out);
    arena_free(&arena);
}
