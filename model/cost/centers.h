/* A cost center is what a frame is charged to: a method by name, or a group of methods. Both sides
 * of a comparison share one table of them. */
#pragma once

#include "model/trace/platform.h"

typedef uint32_t CenterId;

typedef enum {
    GROUP_BY_METHOD,
    GROUP_BY_MODULE,
    GROUP_BY_NAMESPACE,
    GROUP_BY_TYPE,
    GROUP_BY_TIER,
    GROUP_BY_MANAGED, /* as by method, but IL2CPP's functions by the method that they are from */
    GROUP_BY_LABEL,   /* as by method, with each sample's label as its innermost frame */
} Grouping;

typedef struct {
    const char *name, *module;
    NameParts parts;
    MethodKind kind;
    NativeStore *store; /* that knows the managed name of its symbol; may be NULL */
    bool is_group, is_label;
    const char *symbol; /* of a NativeAOT method; otherwise NULL */
    CenterId namesake;  /* the next center of this name, in another module */
} Center;

typedef struct {
    Grouping grouping;
    bool raw; /* names are as the file states them: none is inferred or made readable */
    Names *names;
    Map by_name;
    ARRAY(Center) list;
} Centers;

Centers centers_new(Grouping grouping, bool raw);
void centers_free(Centers *centers);
/* Finds or adds. */
CenterId center_of(Centers *centers, const Trace *trace, const Method *method, CodeKind kind);
CenterId center_of_version(Centers *centers, const Trace *trace, VersionId version,
                           const Platform *platform);
bool center_is_unresolved(const Centers *centers, const Trace *trace, VersionId version);
CenterId center_of_marker(Centers *centers, const char *name);
/* `method` is the one that the label names, or NULL. */
CenterId center_of_label(Centers *centers, const Trace *trace, NameId label, const Method *method);

bool center_matches(const Center *center, const char *pattern);
