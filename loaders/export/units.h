/* The units of an export's weights. */
#pragma once

#include "model/trace/measure.h"

/* For a format that names no unit: whether the weights are numbers of samples. */
bool export_looks_like_counts(const Measure *measure);
/* By its name in speedscope or pprof. A value times `factor` is in that unit. */
Unit export_unit_named(Slice name, double *factor);
