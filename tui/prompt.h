/* The last line as a place to type: for a search, a filter or an option. */
#pragma once

#include "tui/session.h"

bool prompt_text(Session *session, const char *label, Text *answer); /* false for Esc */
bool prompt_yes(Session *session, const char *question);             /* one key; all but y is no */
void prompt_search(Session *session);
void prompt_value(Session *session, const Option *option);
void prompt_option(Session *session);
