/* Keeps names that are on one screen from being cut to the same text. */
#pragma once

#include "model/core/array.h"
#include "views/page/display.h"

/* Each text is from display_add. */
typedef struct {
    Text whole, brief;
    Text shown; /* within `room` */
    int room;
} ShownName;

typedef ARRAY(ShownName) ShownNames;

/* Where different names are shown alike, shows the part in which they differ. */
void shown_names_tell_apart(ShownNames *names, Charset charset);
void shown_names_free(ShownNames *names);
