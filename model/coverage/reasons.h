/* Why a method had no R2R code, and what would give it some. */
#pragma once

#include "model/coverage/images.h"

typedef enum {
    REASON_NONE, /* it had R2R code, or the trace cannot tell, or its runtime has no such code */

    /* Of a whole assembly. All but the first say that R2R code exists and was not used. */
    REASON_IL_ONLY,
    REASON_SWITCHED_OFF,
    REASON_OTHER_RUNTIME,
    REASON_NO_COMPOSITE,
    REASON_IMAGE_NOT_LOADED,
    REASON_IMAGE_INSTRUCTION_SET,

    REASON_DYNAMIC,
    REASON_STUB,
    REASON_MARSHALLING_STUB,
    REASON_NO_IL,
    REASON_AGGRESSIVE_OPTIMIZATION,
    REASON_BYPASSED,
    REASON_ALWAYS_THROWS,
    REASON_SYNCHRONIZED,
    REASON_TAIL_CALL,
    REASON_PASSES_VECTOR,
    REASON_USES_VECTORS,
    REASON_INSTRUCTION_SET,
    REASON_CHANGED_DEPENDENCY,
    REASON_REJECTED,
    REASON_REJECTED_UNREAD, /* and its image was not read, as for the last one */
    REASON_INSTANTIATION,
    REASON_VERSION_BUBBLE,
    REASON_PARTIAL_IMAGE,
    REASON_LEFT_OUT,
    REASON_UNREAD,
    REASON_COUNT
} ReasonKind;

typedef struct {
    ReasonKind kind;
    bool is_guess;
    bool is_of_framework;
    const char *assembly;
    InstructionSets doubted; /* what its code assumes, and no code that ran does */
} Reason;

Reason reason_of_method(const ModuleImages *images, MethodId method);

/* An assembly whose R2R code the runtime did not use at all. */
typedef struct {
    uint32_t module;
    Reason reason;
    size_t methods; /* in scope, that were made at run time in its place */
    double self;    /* their working samples */
} UnusedImage;

typedef ARRAY(UnusedImage) UnusedImages;

/* Appends those that ran a method in scope, most methods first. An assembly that the trace alone
 * cannot tell from one that is IL only needs its file. */
void reason_list_unused_images(const ModuleImages *images, UnusedImages *out);

const char *reason_key(ReasonKind kind);   /* version_bubble; some kinds share one */
const char *reason_title(ReasonKind kind); /* version bubble; one for each key */
/* Each appends a clause without a capital or a full stop. A guess starts with "probably". */
void reason_add_cause(const Reason *reason, Text *out);
void reason_add_remedy(const Reason *reason, Text *out);
void reason_add_both(const Reason *reason, Text *out);
