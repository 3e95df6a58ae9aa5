/* Names and layouts of the events whose own metadata is empty or misleading. */
#pragma once

#include "loaders/clr/fields.h"

#define SAMPLER_PROVIDER "Clrlens.Sampler"
/* The name of its one event, which never comes, lists the providers that were asked for. */
#define ASKED_PROVIDERS "Clrlens.AskedProviders"

typedef struct {
    uint32_t id;
    const char *name;
    const char *fields; /* "Name:type Name:type=Enum ..." */
} EventSchema;

/* NULL when we do not know the event. Some providers are known by name, the others by id. */
const EventSchema *schema_find(const char *provider, uint32_t id, const char *name);
Field *schema_fields(const EventSchema *schema, Arena *arena);
