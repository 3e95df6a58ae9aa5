/* Loads a study or a bundle, and the inputs that it names. */
#pragma once

#include "loaders/load.h"
#include "model/study/study.h"

typedef enum { NO_STUDY, STUDY_FILE, BUNDLE_FILE } StudyKind;

/* By content. Where one is `expected`, it is whichever the file is more like, so that its reader
 * can say what is wrong. */
StudyKind study_kind_of(const char *path, bool expected);
bool study_loading_of_path(Workspace *workspace, const char *path, StudyKind kind,
                           const LoadOptions *options, Error *error);
/* The workspace takes over the study, even on failure. */
bool study_loading_run(Workspace *workspace, Study *study, const LoadOptions *options,
                       Error *error);
