#pragma once

#include <stdio.h>

#include "views/view.h"

void help_write(const View *view, FILE *out); /* for the whole program when `view` is NULL */
