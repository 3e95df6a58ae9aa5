/* What every loader of another tool's export needs to fill a trace. */
#pragma once

#include "loaders/clr/frame_names.h"
#include "loaders/format.h"
#include "loaders/io/line_reader.h"

typedef struct Export Export;
struct Export {
    Input *input;
    Trace *trace;
    LineReader lines;
    /* Turns a frame's text into a frame. It is asked once for each process and text. */
    VersionId (*read_frame)(Export *self, uint32_t process, Slice text);
    void *context;   /* for read_frame */
    double idle;     /* weight that was left out because the processor had no work */
    double left_out; /* weight that the export's totals hold and its rows do not */

    Names *texts; /* frames and other text that repeats, as the file spells them */
    Map frame_by_text, process_by_name;
    Stacks text_stacks; /* stacks whose nodes hold ids of `texts` */
    Map stack_by_text_stack;
    IdList path;
};

#define EXPORT_NOTE(export, ...)                                                                   \
    notes_add(&(export)->input->notes, &(export)->input->arena, __VA_ARGS__)

/* Gives the input an empty trace. `dialect` is not copied. */
Export export_begin(const Loading *loading, const char *dialect);
/* Call it when the lines have run out, or when one was refused (`ok` is false). A refused last line
 * with no line end was cut, which is no error: the input is marked as truncated. */
bool export_end_of_lines(Export *export, bool ok, Error *error);
/* For a format whose last field still reads as a name or a number when it is cut. */
void export_doubt_last_line(Export *export);
void export_mark_cut(Export *export, uint64_t offset, const char *reason);
/* Adds the notes on what was left out, and frees all but the trace. Returns `ok`. */
bool export_finish(Export *export, bool ok);

/* Finds or adds. A pid that comes back under another name is another process. */
uint32_t export_process(Export *export, uint64_t pid, Slice name);
/* Splits "name.exe ( 56)". Without a pid the name is the whole text. */
Slice export_split_process_label(Slice label, uint64_t *pid);
uint32_t export_labelled_process(Export *export, Slice label);
bool export_label_is_idle(Slice label);

/* A read_frame for formats that clrlens writes too, with names in C# and its markers. */
VersionId export_read_shown_frame(Export *export, uint32_t process, Slice text);
VersionId export_frame(Export *export, uint32_t process, Slice text);
VersionId export_frame_by_id(Export *export, uint32_t process, NameId text);
/* Stands for rows that the export counts in its totals but does not list. */
VersionId export_left_out_frame(Export *export, uint32_t process, NameId module);

/* For a format that learns only later which stacks count, or whose they are. */
StackId export_text_stack(Export *export, StackId callers, const IdList *texts_leaf_first);
StackId export_resolve_text_stack(Export *export, uint32_t process, StackId text_stack);

/* An empty stack becomes the marker for none. A weight of 0 adds nothing. */
void export_add_sample(Export *export, Sample sample, double weight);
/* `events` is how many the sample stands for, or NAN when the export does not say. */
void export_add_counter_sample(Export *export, NameId counter, Sample sample, double events,
                               bool is_ranked);
/* A row of an export that has no stacks, threads or times. */
void export_add_flat(Export *export, VersionId frame, double weight);
/* Sets the duration, and moves the times so that none is negative or, if asked, the first is 0. */
void export_settle_times(Export *export, bool from_first_sample);
/* False when the time does not fit in 64 bits of nanoseconds, with room for differences. */
bool export_time_from_units(double value, double ns_per_unit, int64_t *ns);
