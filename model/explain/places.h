/* Where a row's time is, by the first trace of the side that has more of it. */
#pragma once

#include "model/explain/causes.h"
#include "model/source/line_cost.h"

/* Its path is NULL when no line is known. */
HotLine places_hot_line(const CostTable *table, const MethodChange *change);
/* The measure that has the row's kind of time, or NULL; `of_waits` says in which of its samples. */
const Measure *places_measure(const CostTable *table, const MethodChange *change, bool *of_waits);
/* The method in which the holder of the row's lock spent most of the waiting; or NO_ID. */
CandidateId places_lock_holder(const CostTable *table, const MethodChange *change);
