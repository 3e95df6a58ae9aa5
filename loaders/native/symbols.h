/* Finds the symbols of a trace's images. */
#pragma once

#include "loaders/format.h"
#include "model/native/frames.h"

/* Tells the trace where its symbols may be: beside it, in its archive, and in the places that the
 * user named. Call it once, before the first native_frame. */
void symbols_attach(Trace *trace, const Loading *loading);
