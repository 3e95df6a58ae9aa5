/* The HTTP request that opens a WebSocket, and who may make it. */
#pragma once

#include "model/core/error.h"
#include "model/core/text.h"

typedef struct {
    const char *path;           /* NULL for any */
    const char *const *origins; /* besides pages from loopback; ends with NULL, or is NULL */
} WebPolicy;

/* Gives the response either way. */
bool handshake_answer(Slice head, const WebPolicy *policy, Text *response, Error *refusal);
