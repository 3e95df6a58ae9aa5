/* The terminal itself: its modes, its keys and signals, and drawing text on it. */
#pragma once

#include <curses.h>

#include "model/core/error.h"
#include "views/page/display.h"
#include "views/page/lines.h"

/* A key is a character, or one of these. */
#define FUNCTION_KEY(code) (0x200000 + (code))
#define CONTROL(letter) ((letter)&0x1F)
enum { KEY_NONE = -1, KEY_QUIT_NOW = -2, KEY_ESCAPE = 27 };

bool terminal_open(Error *error);
/* Restores the terminal. If a signal asked us to quit, the program then ends by that signal. */
void terminal_close(void);
bool terminal_is_open(void);
Charset terminal_charset(void);

/* Sleeps until there is a key. KEY_NONE when clock_ms reaches `until_ms` first. */
int terminal_wait(double until_ms);
int terminal_wait_key(void); /* sleeps until there is one */
int terminal_poll_key(void); /* KEY_NONE when there is none */
/* Before long work: the keys that have come so far wait for their turn, and cancel nothing. */
void terminal_keep_typed_keys(void);
/* During it: has Esc come, or a signal to quit? Other keys wait, unless an Esc follows them. */
bool terminal_wants_to_cancel(void);
/* To the clipboard, by OSC 52. False when only its start fitted. */
bool terminal_copy(const char *text);
bool terminal_copy_safe(Slice safe); /* the same, for text from display_add */

typedef struct {
    int y, x, height, width;
} Area;

attr_t terminal_attributes(Tone tone);
attr_t terminal_box_attributes(Tone tone, bool selected); /* the tone as a background */
/* Each draws within one row of the screen, and returns the width that it used. */
int terminal_draw_safe_text(int y, int x, int width, Slice safe, attr_t attributes);
int terminal_draw_text(int y, int x, int width, const char *text, attr_t attributes);
int terminal_draw_line(int y, int x, int width, const Lines *lines, size_t line);
void terminal_draw_fill(int y, int x, int width, const char *glyph, attr_t attributes);
