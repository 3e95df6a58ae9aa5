/* What a .mibc says of where it came from. */
#pragma once

#include "lab/mibc/mibc.h"

typedef struct {
    const char *key, *value;
} ConfigEntry;

typedef ARRAY(ConfigEntry) ConfigEntries;

/* The entries of MibcConfig, for the request's profiles in this order, oldest first. It sets the
 * file's command, and notes profiles that were collected in different ways. */
ConfigEntries origin_entries(const MibcRequest *request, const InputList *inputs, MibcFile *file);
/* NO_MOMENT when neither the profile nor the request says. */
int64_t origin_moment(const MibcRequest *request, const Profile *profile);
