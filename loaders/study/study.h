/* Reads a study's file. The options of its gates are for the views to check. */
#pragma once

#include "model/study/study.h"

enum { LARGEST_STUDY_MIB = 16 };

bool study_recognise(Slice head);
/* `path` names the file that holds the bytes, or would. NULL on failure. */
Study *study_parse(Slice bytes, const char *path, Error *error);
Study *study_read(const char *path, Error *error);
