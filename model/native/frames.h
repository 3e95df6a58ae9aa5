/* Turns addresses in native images into frames of a trace. */
#pragma once

#include "model/native/module.h"
#include "model/trace/trace.h"

/* Finds or adds, so processes that map one file at one base share it. */
uint32_t native_add_image(Trace *trace, NativeImage image);

/* The frame for an address inside the image. `is_return` is true for every frame but the innermost.
 * A frame with a function keeps its address. Only a loader may call it, since it adds methods. */
VersionId native_frame(Trace *trace, uint32_t process, uint32_t image, uint64_t address,
                       bool is_return);

/* For addresses that are met after loading. NULL when no function is known there. */
const char *native_name_at(const Trace *trace, uint32_t image, uint64_t address);

/* NULL for a frame that native_frame did not make. */
const NativeSite *native_site_of(const Trace *trace, VersionId version);
/* The same, and also for a function that the recorder named in an ELF image. Its `function` is
 * NO_ID when the image's file is not at hand. */
bool native_site_at(const Trace *trace, VersionId version, uint32_t offset, NativeSite *out);
/* For a frame of any trace. A sample is what its innermost frame is. */
Naming native_frame_naming(const Trace *trace, VersionId version);
/* Replaces `out` with the frame's function and what was inlined there. */
void native_frame_locate(const Trace *trace, VersionId version, SourceFrames *out);
