/* Work that must be done however this process ends, SIGKILL included. A second process waits for
 * that end. */
#pragma once

#include <sys/types.h>

typedef struct {
    pid_t waiter; /* 0 when nothing is pending */
} Cleanup;

/* `work` sees `context` as it is now, and none of our descriptors. */
Cleanup cleanup_at_end(void (*work)(const void *context), const void *context);
void cleanup_cancel(Cleanup *cleanup); /* for when we have done the work ourselves */
