/* The options in force. The command line fills a query, and keys edit the same query. */
#pragma once

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/text.h"

typedef enum {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_WHOLE,
    VALUE_NUMBER,
    VALUE_PERCENT,
    VALUE_TIME,
    VALUE_CHOICE
} ValueKind;

typedef struct {
    const char *name; /* without the dashes */
    ValueKind kind;
    const char *value_name; /* for help, such as PAT */
    const char *help;
    const char *choices; /* "a|b|c" */
    bool repeats;
    bool shared;            /* in the explorer, setting it sets it for every pane */
    bool drills;            /* it names a row that was opened, so Esc takes it away */
    bool smaller_is_easier; /* of a percentage: a gate passes more easily when it is small */
    bool gate;              /* it asks for a verdict */
} Option;

typedef struct {
    const Option *option;
    char *value;       /* "" for an option without one */
    const char *owner; /* the command that it applies to; NULL for all */
} Setting;

typedef struct {
    ARRAY(Setting) settings;
    const char *command; /* reading and writing see its settings and the shared ones */
    bool on_screen;      /* a view may then open on a list that leads to its usual rows */
} Query;

/* Fails with a message that shows the expected form. */
bool option_check(const Option *option, const char *value, Error *error);
/* The part of that which refuses a bare 0.95, where taking it for 0.95% would make a gate easier.
 */
bool option_check_fraction(const Option *option, const char *value, Error *error);
bool option_is_among(const Option *option, const Option *const *options); /* they end with NULL */

Query query_copy(const Query *query);
void query_free(Query *query);
bool query_sees(const Query *query, const Setting *setting);

/* Replaces the option's value, or adds one if it repeats. The value must pass option_check. */
void query_set(Query *query, const Option *option, const char *value);
void query_unset(Query *query, const Option *option);
void query_remove(Query *query, size_t index);

const char *query_nth(const Query *query, const Option *option, size_t n); /* NULL past the last */
const char *query_text(const Query *query, const Option *option);          /* NULL when not set */
bool query_has(const Query *query, const Option *option);
bool query_has_any(const Query *query, const Option *const *options); /* they end with NULL */
bool query_has_gate(const Query *query);
bool query_is(const Query *query, const Option *option, const char *choice);
/* A whole number, a number, a percentage as a fraction, or a time in ns, by the option's kind. */
double query_number(const Query *query, const Option *option, double fallback);
