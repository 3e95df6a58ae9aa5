/* Which methods of a profile an R2R image was compiled with. An image says so only if crossgen2 was
 * given --embed-pgo-data. */
#pragma once

#include "model/pgo/assemblies.h"

#define EMBEDDED_OPTION "-p:PublishReadyToRunCrossgen2ExtraArgs=--embed-pgo-data"

typedef enum {
    EMBEDDED_UNKNOWN, /* the method has no data, or its assembly is not at hand or holds no profile
                       */
    EMBEDDED_NO,
    EMBEDDED_YES,
} Embedded;

typedef struct {
    size_t with, without; /* methods that have data */
} EmbeddedTotals;

/* `found` is scratch space. */
Embedded embedded_of_method(AssemblySet *set, const Profile *profile, const ProfileMethod *method,
                            MethodIls *found);
/* Over the program's own assemblies, since those of the framework come with a profile. Only if the
 * profile has no others do those count. */
EmbeddedTotals embedded_count(AssemblySet *set, const Profile *profile);
