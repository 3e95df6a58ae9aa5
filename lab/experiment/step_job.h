/* The launches that a step of the search asks for. */
#pragma once

#include "lab/experiment/lab.h"

/* For a step that compiles or times an experiment. */
Job step_job(Lab *lab, const Target *target, const CseStep *step, Arena *arena);
