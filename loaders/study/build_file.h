#pragma once

#include "model/core/progress.h"
#include "model/study/study.h"

/* Hashes the file, and reads the id that its linker gave it, if it is a native ELF or PE file. */
bool build_file_read(const char *path, const Progress *progress, StudyBuild *build, Arena *arena,
                     Error *error);
