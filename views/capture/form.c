#include "views/capture/form.h"

#include <inttypes.h>

#include "model/core/number.h"
#include "views/capture/live.h"
#include "views/page/shell_word.h"

static bool is_marked(const CaptureForm *form, RowId profile)
{
    return form->marked >> profile & 1;
}

void capture_form_add_profiles(const CaptureForm *form, Text *out)
{
    const char *separator = "";
    for (RowId i = 0; form->profiles[i].name; i++) {
        if (is_marked(form, i)) {
            text_printf(out, "%s%s", separator, form->profiles[i].name);
            separator = ",";
        }
    }
}

static const CaptureForm *form_of(const Page *page)
{
    return *(const CaptureForm **)page->state;
}

static const CaptureProfile *profile_at(const Page *page, RowId row)
{
    return &form_of(page)->profiles[row];
}

static const char *profile_identity(const Page *page, RowId row, Text *scratch)
{
    return profile_at(page, row)->name;
}

static Cell get_profile(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "[%c] %s", is_marked(form_of(page), row) ? 'x' : ' ',
                profile_at(page, row)->name);
    return cell_text(text_str(scratch));
}

static void add_option(Text *command, const char *option, const Text *value)
{
    if (!value->len)
        return;
    shell_word_add(command, option);
    shell_word_add(command, text_str(value));
}

static void show_command(const Page *page, RowId row, Lines *out)
{
    CaptureForm form = *form_of(page);
    form.marked = form.marked ? form.marked : 1U << row;
    Text command = {0};
    text_printf(&command, "clrlens collect --pid %" PRIu64 " --profile ", form.process->pid);
    capture_form_add_profiles(&form, &command);
    add_option(&command, "--counters", &form.counters);
    add_option(&command, "--duration", &form.duration);
    add_option(&command, "-o", &form.path);
    lines_add(out, TONE_STRONG, "The same from a script");
    lines_add(out, TONE_PLAIN, "%s", text_str(&command));
    text_free(&command);
}

static Page *page_about(const View *view, const CaptureForm *form)
{
    Page *page = page_new(view, NULL, &(Query){.command = view->command});
    *(const CaptureForm **)page_new_state(page, sizeof(void *), NULL) = form;
    page->empty = "";
    page->subtitle = arena_printf(&page->arena, "Capture from %s, process %" PRIu64,
                                  form->process->name, form->process->pid);
    lines_add_fact(&page->headline, "File", "%s", text_str(&form->path));
    return page;
}

FIELDS_OF(profile_at)

Page *capture_form_page(const CaptureForm *form)
{
    static const View view = {.command = "collect", .title = "Capture"};
    static const RowSource rows = {.identity = profile_identity, .detail = show_command};
    static const Column columns[] = {
        {"profile", "Profile", get_profile, .width = 14, .left = true,
         .help = "a set of events, as named by `clrlens collect --profile`"},
        {"purpose", "Records", TEXT_FIELD(profile_at, purpose), .help = "what the trace will hold"},
    };
    Page *page = page_about(&view, form);
    page->rows = &rows;
    while (form->profiles[page->row_count].name)
        page->row_count++;
    page_add_columns(page, columns, COUNT_OF(columns));
    lines_add_fact(&page->headline, "Stop", "%s%s", form->duration.len ? "after " : "on Enter",
                   text_str(&form->duration));
    if (form->counters.len)
        lines_add_fact(&page->headline, "Counters", "System.Runtime,%s", text_str(&form->counters));
    return page;
}

Page *capture_progress_page(const CaptureForm *form, const CaptureStatus *status)
{
    static const View view = {.command = "collect", .title = "Recording"};
    Page *page = page_about(&view, form);
    Text text = {0};
    capture_form_add_profiles(form, &text);
    lines_add_fact(&page->headline, "Profile", "%s", text_str(&text));
    if (status->heap_objects)
        lines_add_fact(&page->headline, "Heap", "%s",
                       show_counted((double)status->heap_objects, "object").text);
    text_clear(&text);
    live_describe_progress(status, &text);
    page->empty = arena_strdup(&page->arena, text_str(&text));
    text_free(&text);
    return page;
}
