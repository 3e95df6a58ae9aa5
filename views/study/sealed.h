#pragma once

#include "model/study/study.h"
#include "views/page/page.h"

/* What `clrlens bundle` put into the file at `path`. Borrows the contents. */
NEVER_NULL Page *study_sealed_page(const SealedContents *contents, const char *path,
                                   const Query *query);
