/* The event providers that a session asks for. A zeroed value is empty. */
#pragma once

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/text.h"

#define RUNTIME_SAMPLER "Microsoft-DotNETCore-SampleProfiler"

typedef struct {
    const char *name, *arguments;
    uint64_t keywords;
    uint32_t level;
    const uint32_t *left_out; /* event ids, ending with 0; borrowed; may be NULL */
} Provider;

typedef struct {
    Arena arena;
    ARRAY(Provider) list;
} Providers;

/* Copies it. A runtime heeds one entry for each name, so a second one is merged into the first. */
void providers_add(Providers *providers, Provider provider);
/* Adds NAME[:KEYWORDS[:LEVEL[:ARGUMENTS]]], with commas between them. */
bool providers_parse(Providers *providers, const char *text, Error *error);
bool provider_reports_jitting(const Provider *provider); /* with MethodJittingStarted events */
void providers_free(Providers *providers);
