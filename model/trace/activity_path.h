/* The activity ids that EventSource makes spell a path, such as /1/16/1, in which a child extends
 * its parent. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

enum { LONGEST_ACTIVITY_PATH = 24 };

typedef struct {
    uint32_t pid;
    size_t length; /* 0 for an id that is no path */
    uint32_t numbers[LONGEST_ACTIVITY_PATH];
    bool overflows; /* the path had no room: the last number is a serial one, below an ancestor */
} ActivityPath;

ActivityPath activity_path_read(Slice bytes);
