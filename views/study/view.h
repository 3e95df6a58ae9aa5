#pragma once

#include "model/study/study.h"
#include "views/page/view.h"

extern const View study_view;
extern const Option OPTION_DIGEST;

/* Every verdict and line on a page of this view, for a bundle to record. Valid as the page is. */
const StudyOutcomes *study_outcomes(const Page *page);
bool study_outcomes_agree(const Page *page, const Page *other);
Strings study_paths_read(const Page *page); /* by its gates; none when they may read any input */
