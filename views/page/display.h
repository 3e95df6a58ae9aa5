/* Makes text from files safe to show, and fits it to a width. */
#pragma once

#include "model/core/text.h"

typedef enum { CHARSET_ASCII, CHARSET_UTF8 } Charset;

/* Takes only the character set from the locale: numbers and letter case never follow it. */
void charset_follow_environment(void);
Charset charset_of_locale(void);
/* Appends the text with control characters spelled out as \x1b. In ASCII, our own glyphs get
 * stand-ins of the same width, and other characters are spelled out as \u00e9. */
void display_add(Text *out, Slice text, Charset charset);

/* These take text that display_add made. */
int display_width(Slice text);
Slice display_head(Slice text, int width); /* as much of its start as fits */
/* Cuts the end, and marks the cut. */
void display_clip(Text *text, int width, Charset charset);
/* Gives up a method's parameters first, then its generic arguments, then its middle. */
void display_shorten_name(Text *text, int width, Charset charset);
