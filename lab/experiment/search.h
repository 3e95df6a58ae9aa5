#pragma once

#include "lab/experiment/lab.h"

/* Takes the steps of the target's search until it has none left, or the run is to end. */
void search_run(Lab *lab, Target *target);
