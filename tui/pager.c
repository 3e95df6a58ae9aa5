#include "tui/pager.h"

#include "tui/keys.h"
#include "tui/screen.h"
#include "tui/terminal.h"
#include "tui/wrap.h"

static void draw(const Lines *wrapped, size_t top, const char *note)
{
    size_t height = (size_t)MAX(LINES - 1, 0);
    erase();
    for (size_t i = 0; i < height && top + i < wrapped->lines.count; i++)
        terminal_draw_line((int)i, 1, COLS - 1, wrapped, top + i);
    Text footer = {0};
    text_printf(&footer, "Esc back  y copy  %s", note);
    if (wrapped->lines.count > height)
        text_printf(&footer, "Arrows scroll (lines %zu to %zu of %zu)", top + 1,
                    MIN(top + height, wrapped->lines.count), wrapped->lines.count);
    screen_draw_keys(text_str(&footer));
    text_free(&footer);
    refresh();
}

/* Returns the note for the last line. */
static const char *copy_all(const Lines *lines)
{
    Text all = {0};
    Text line = {0};
    for (size_t i = 0; i < lines->lines.count; i++) {
        text_clear(&line);
        lines_text(lines, i, &line);
        display_add(&all, text_slice(&line), CHARSET_UTF8);
        text_add_char(&all, '\n');
    }
    bool whole = terminal_copy_safe(text_slice(&all));
    text_free(&all);
    text_free(&line);
    return whole ? "Copied.  " : "Copied only the start.  ";
}

bool pager_show(const Lines *lines)
{
    Lines wrapped = {0};
    int wrapped_for = 0;
    size_t top = 0;
    int key = KEY_NONE;
    for (Action action = ACTION_NONE; key != KEY_QUIT_NOW;
         action = action_of_key(key = terminal_wait_key())) {
        if (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_OPEN ||
            action == ACTION_CLOSE_ROW || action == ACTION_HELP)
            break;
        if (key >= '0' && key <= '9') { /* for the explorer, which goes to that pane */
            unget_wch((wchar_t)key);
            break;
        }
        if (wrapped_for != COLS) {
            lines_free(&wrapped);
            wrap_lines(lines, 0, lines->lines.count, (wrapped_for = COLS) - 2, terminal_charset(),
                       &wrapped);
        }
        size_t height = (size_t)MAX(LINES - 1, 1);
        top = keys_position_after(action, top,
                                  wrapped.lines.count - MIN(height, wrapped.lines.count), height);
        draw(&wrapped, top, action == ACTION_COPY ? copy_all(lines) : "");
    }
    lines_free(&wrapped);
    return key != KEY_QUIT_NOW;
}
