/* What a bundle records of its study: builds, intervals, the environment and the verdicts. */
#pragma once

#include <cjson/cJSON.h>

#include "model/study/study.h"

/* All of it but the members. */
cJSON *bundle_manifest(const Workspace *workspace, const char *study_member, Status status,
                       const StudyOutcomes *outcomes);
