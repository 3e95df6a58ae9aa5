/* Gets the trace of one launch, in the way that its mode names. */
#pragma once

#include "lab/harness/listening.h"
#include "lab/harness/own_samples.h"
#include "model/harness/harness.h"

typedef ARRAY(const char *) StringList;

typedef struct {
    const HarnessMode *mode;
    const char *folder; /* where the trace arrives; it holds nothing else */
    Listening listening;
    OwnSamples samples;
    /* We could not sample the runtime after all: launch it again, without `may_sample`. */
    bool was_out_of_reach;
} Tracer;

/* Checks a plan's providers, if any, and fills in the fields that they leave out. A runtime passes
 * over those that it cannot read, and says nothing. */
bool tracing_spell_providers(const char **list, Arena *arena, Error *error);
/* Adds the variables that keep a launch untraced, whatever ours say. */
void tracing_switch_off(StringList *environment);
/* Makes `folder` anew, and adds the variables for the launch. Without `may_sample`, samples come
 * from the runtime. After a success, tracer_finish must follow. */
bool tracer_start(Tracer *tracer, const HarnessPlan *plan, const HarnessMode *mode, bool may_sample,
                  const char *folder, StringList *environment, Arena *arena, Error *error);
/* Ends the trace of a runtime that will not exit by itself. */
void tracer_stop(const Tracer *tracer);
bool tracer_has_ended(const Tracer *tracer); /* so the runtime is no longer needed */
/* Call it once the launch has ended. The path of the trace, or NULL with the error set. */
const char *tracer_finish(Tracer *tracer, Arena *arena, Error *error);
