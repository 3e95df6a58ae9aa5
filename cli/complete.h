/* Answers the shells' completion scripts from the tables that the parser reads. */
#pragma once

#include <stdio.h>

/* `words` follow the program's name and end with NULL; the last is being typed. Writes each word
 * that it could become, a tab and its help. */
void complete_write(char **words, FILE *out);
