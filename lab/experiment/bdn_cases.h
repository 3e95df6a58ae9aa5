/* BenchmarkDotNet builds a program for its cases anew in every run, which takes longer than most
 * of them. So it runs once, keeps that program, and we launch the program ourselves. */
#pragma once

#include "lab/experiment/lab.h"

/* Adds a target for each case that the filter takes, or `entry` itself with its problem. */
void bdn_add_cases(Lab *lab, Target entry, const char *build_folder);
/* Fills in the name, command and folder from what follows "// Execute: " in the log. */
bool bdn_read_command(Slice line, Target *target, Arena *arena);
