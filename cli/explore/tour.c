/* The sample investigations: a list, each row of which opens the explorer on its answer. */
#include "cli/explore/tour.h"

#include <string.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/console.h"
#include "cli/explore/explore.h"
#include "cli/loading.h"
#include "tui/control.h"
#include "views/page/shell_word.h"

enum { MOST_WORDS = 6 };

typedef struct {
    const char *topic, *question, *story;
    const char *command;
    const char *words[MOST_WORDS]; /* one that starts with a slash is within the samples */
} Investigation;

static const Investigation investigations[] = {
    {"A slow service",
     "Where do a web service's requests lose their time?",
     "Three seconds of an ASP.NET Core service under load, recorded by `clrlens collect`. Enter on "
     "a finding shows its evidence.",
     "overview",
     {"/runtime/shop.nettrace.gz"}},
    {"A slower build",
     "Which method is slower in the new build, and why?",
     "Traces of one program, before and after one method got [MethodImpl(AggressiveOptimization)].",
     "explain",
     {"/explain/invoices-new.nettrace.gz", "--base", "/explain/invoices-old.nettrace.gz"}},
    {"A memory leak",
     "What grew between two heap dumps, and what holds it?",
     "Two heap dumps of a shop that never removes a session, taken five seconds apart.",
     "heap",
     {"/runtime/sessions.nettrace.gz", "--base-dump", "1"}},
    {"R2R coverage",
     "Which methods had no precompiled code, and why?",
     "A trace of a ReadyToRun program, with its published assemblies. Enter on a reason lists its "
     "methods.",
     "coverage",
     {"/r2r/precompiled.nettrace.gz", "--assemblies", "/r2r/published", "--group", "reason"}},
    {"A PGO change",
     "Does a normal week's profile still fit during a sale?",
     "Two PGO profiles of one checkout. Right unfolds a method into its branches and calls.",
     "pgo",
     {"/pgo/checkout-sale.nettrace.gz", "--base", "/pgo/checkout-week.txt.gz"}},
    {"A benchmark regression",
     "Which benchmarks did a commit slow down?",
     "BenchmarkDotNet reports from before and after the commit, with five launches each.",
     "bench",
     {"/bench/orders-after.json.gz", "--base", "/bench/orders-before.json.gz"}},
    {"A CSE search",
     "Does another choice of CSEs beat the JIT's own?",
     "Four loops, each timed with different sets of common subexpressions eliminated (CSEs). "
     "Enter on one lists "
     "the sets that were tried.",
     "cse",
     {"/cse"}},
    {"An IL2CPP cost",
     "Which C# methods take a game's CPU time?",
     "A synthetic Windows (ETL) trace of a small IL2CPP-style game, with its PDB. The key o "
     "shows a method's instructions.",
     "cost",
     {"/il2cpp/arena.zip"}},
    {"A study",
     "Is a function costly enough to be worth optimising?",
     "Five builds of a test program under Linux perf. The study checks one function's cost, and "
     "whether the measurement can be trusted.",
     "check",
     {"/study/large.json"}},
};

typedef struct {
    const char *folder;
    size_t chosen;
    bool opens;
    Arena arena;
} Tour;

static char *word_of(Tour *tour, const char *word)
{
    return arena_printf(&tour->arena, "%s%s", *word == '/' ? tour->folder : "", word);
}

static const Investigation *investigation_at(const Page *page, RowId row)
{
    return &investigations[row];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return investigations[row].topic;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Investigation *investigation = &investigations[row];
    Text command = {0};
    text_printf(&command, "clrlens %s", investigation->command);
    for (size_t i = 0; i < MOST_WORDS && investigation->words[i]; i++)
        shell_word_add(&command, word_of(*(Tour **)page->state, investigation->words[i]));
    lines_add(out, TONE_STRONG, "%s", investigation->topic);
    lines_add(out, TONE_PLAIN, "%s", investigation->story);
    lines_add(out, TONE_PLAIN, "%s", "");
    lines_add(out, TONE_QUIET, "In a script: %s", text_str(&command));
    text_free(&command);
}

FIELDS_OF(investigation_at)

static Page *list_page(Tour *tour, const Query *query)
{
    static const View view = {.command = "tour", .title = "Samples"};
    static const RowSource rows = {.identity = identity, .detail = detail};
    static const Column columns[] = {
        {"topic", "Sample", TEXT_FIELD(investigation_at, topic), .width = 22},
        {"question", "Question", TEXT_FIELD(investigation_at, question)},
    };
    Page *page = page_new(&view, NULL, query);
    *(Tour **)page_new_state(page, sizeof(void *), NULL) = tour;
    page->subtitle = "Sample investigations";
    page->row_count = COUNT_OF(investigations);
    page->rows = &rows;
    lines_add(&page->headline, TONE_PLAIN,
              "Enter opens one on its answer, and Esc returns to this list.");
    lines_add(&page->headline, TONE_PLAIN,
              "Open your own file with `clrlens FILE`; plain `clrlens` records a process.");
    lines_add(&page->headline, TONE_PLAIN, "%s", "");
    page_add_columns(page, columns, COUNT_OF(columns));
    return page;
}

static void choose(Explorer *explorer, void *context)
{
    Tour *tour = context;
    explorer_cover(explorer, list_page(tour, explorer_query(explorer)),
                   "Arrows choose  Enter open  q quit");
    explorer_select(explorer, investigations[tour->chosen].topic);
    /* One Esc too many, on the way back here, must not end the tour. */
    int key = 0;
    while ((key = explorer_wait(explorer, "\r\033q", EXPLORER_FOREVER)) == EXPLORER_ESCAPE &&
           !explorer_is_quitting(explorer))
        continue;
    tour->opens = key == EXPLORER_ENTER;
    tour->chosen = explorer_selected(explorer);
    explorer_uncover(explorer);
    explorer_quit(explorer);
}

static bool show_list(Tour *tour, Error *error)
{
    ExplorerActions actions = {
        .keys = (const ExplorerKey *const[]){NULL}, .start = choose, .context = tour};
    return explorer_run(workspace_new(), &(Query){.command = "overview"}, &actions, error);
}

/* Free the arguments either way. */
static Workspace *load_chosen(Tour *tour, Arguments *arguments, Error *error)
{
    const Investigation *investigation = &investigations[tour->chosen];
    char *words[MOST_WORDS + 3] = {word_of(tour, "clrlens"), word_of(tour, investigation->command)};
    int count = 2;
    for (size_t i = 0; i < MOST_WORDS && investigation->words[i]; i++)
        words[count++] = word_of(tour, investigation->words[i]);
    return arguments_parse(arguments, count, words, error)
               ? loading_run(arguments, true, NULL, error)
               : NULL;
}

static int explore_samples(Tour *tour)
{
    Error error;
    for (bool went_back = true; went_back;) {
        if (!show_list(tour, &error))
            return console_report_error(&error);
        if (!tour->opens)
            break;
        Arguments arguments;
        Workspace *workspace = load_chosen(tour, &arguments, &error);
        bool ok = workspace && explore(workspace, &arguments, &went_back, &error);
        arguments_free(&arguments);
        if (!ok)
            return console_report_error(&error);
    }
    return 0;
}

static int print_first(Tour *tour, const Arguments *given)
{
    Error error;
    Arguments arguments;
    Workspace *workspace = load_chosen(tour, &arguments, &error);
    arguments.writer = given->writer;
    arguments.output = given->output;
    query_set(&arguments.query, &OPTION_DETAIL, "");
    query_set(&arguments.query, &OPTION_TOP, "3");
    int code = workspace ? batch_run(&arguments, workspace) : console_report_error(&error);
    workspace_free(workspace);
    arguments_free(&arguments);
    return code;
}

int tour_run(const Arguments *arguments)
{
    Error error;
    Tour tour = {.folder = arguments->paths.count ? arguments->paths.items[0].path : "samples"};
    int code = 0;
    if (arguments->paths.count > 1 || arguments->program) {
        error_set(&error, "usage: clrlens tour [DIR]");
        code = console_report_error(&error);
    } else if (access(word_of(&tour, investigations[0].words[0]), R_OK) != 0) {
        error_set(&error,
                  "%.800s: the samples are not there; name the samples folder of clrlens's source",
                  tour.folder);
        code = console_report_error(&error);
    } else {
        code = arguments_open_explorer(arguments) ? explore_samples(&tour)
                                                  : print_first(&tour, arguments);
    }
    arena_free(&tour.arena);
    return code;
}
