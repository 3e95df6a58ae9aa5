#pragma once

#include "model/study/study.h"
#include "views/page/view.h"

extern const View study_view;
extern const Option OPTION_DIGEST;

/* Every verdict and line on a page of this view, for a bundle to record. Valid as the page is. */
bool study_has_read(const Page *page, const Input *input);
bool study_outcomes_agree(const Page *page, const Page *other);
const StudyOutcomes *study_outcomes(const Page *page);
