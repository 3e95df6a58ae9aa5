#include "cli/console.h"

#include "cli/arguments.h"
#include "views/page/display.h"

enum { LINE_WIDTH = 79 };

static bool has_line;

void console_show(const char *progress)
{
    if (!has_line && !*progress)
        return;
    has_line = *progress;
    Text line = {0};
    display_add(&line, slice_of(progress), charset_of_locale());
    display_clip(&line, LINE_WIDTH, charset_of_locale());
    /* The cursor goes back, so that a launched program's output starts a line. */
    fprintf(stderr, "\r%s%*s\r", text_str(&line), LINE_WIDTH - display_width(text_slice(&line)),
            "");
    text_free(&line);
}

void console_say(const char *format, ...)
{
    Lines lines = {0};
    va_list args;
    va_start(args, format);
    lines_add(&lines, TONE_PLAIN, "%s", arena_vprintf(&lines.arena, format, args));
    va_end(args);
    console_show("");
    output_write_lines(&lines, "clrlens: ", stderr);
    lines_free(&lines);
}

void console_warn(const char *text)
{
    console_say("warning: %s", text);
}

int console_report_error(const Error *error)
{
    console_say("%s", error->message);
    return EXIT_USAGE;
}
