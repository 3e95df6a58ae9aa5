/* Stacks of numbered frames, whose names may come later in the file. */
#pragma once

#include "loaders/export/stack_walk.h"

typedef struct {
    double time, weight; /* the time is NAN when the file has none */
    StackId stack;       /* of frame numbers, in the export's text stacks */
} NumberedSample;

typedef struct {
    Export export;
    Map text_by_number;
    ARRAY(NumberedSample) samples;
    StackId open; /* in a file of events: the frames that are open, and since when */
    double open_since;
    Text scratch;
} NumberedStacks;

void numbered_stacks_name(NumberedStacks *stacks, uint32_t frame, Slice module, Slice name);
/* A frame opens or closes. The events of one thread follow each other. Gives what is wrong with the
 * event, or NULL. */
const char *numbered_stacks_event(NumberedStacks *stacks, bool opens, uint32_t frame, double time);
/* Multiplies the times and weights from this sample on. */
void numbered_stacks_scale(NumberedStacks *stacks, size_t first, double factor);
/* For a file of events that ends early. */
void numbered_stacks_mark_cut(NumberedStacks *stacks);
/* Set the unit first: times are ms. Fills the trace if `ok`, and frees the rest. */
bool numbered_stacks_finish(NumberedStacks *stacks, bool ok, Error *error);
/* False unless it is a whole number that can be a frame's. */
bool numbered_stacks_frame(double number, uint32_t *frame);
