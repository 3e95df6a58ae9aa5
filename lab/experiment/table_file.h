#pragma once

#include "lab/experiment/store.h"

/* Writes results.csv afresh: the reference tool's columns, and then ours. */
void table_file_write(Store *store);
