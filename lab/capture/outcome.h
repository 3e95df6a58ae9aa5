/* Whether a finished capture holds what was asked for. */
#pragma once

#include "lab/capture/capture.h"

/* Fills the status's shortfall. Fails when no file was kept. */
bool outcome_judge(const CaptureRequest *request, bool kept, CaptureStatus *status, Error *error);
