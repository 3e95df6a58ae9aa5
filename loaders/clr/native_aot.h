/* NativeAOT's runtime announces neither itself nor its methods, but only its one image. */
#pragma once

#include "loaders/clr/runtime_events.h"

/* Marks the process as NativeAOT if the event is that of such an image. */
void native_aot_recognise(Trace *trace, const RuntimeEventHeader *header, Cursor payload);
