#include "views/page/progress_text.h"

#include "model/core/clock.h"
#include "model/core/number.h"
#include "views/page/lines.h"

enum { QUIET_MS = 100, STEP_MS = 60, BAR_WIDTH = 16 };

ProgressText progress_text_start(void)
{
    return (ProgressText){.next_ms = clock_ms() + QUIET_MS};
}

bool progress_text_update(ProgressText *progress, const char *path, uint64_t done, uint64_t total,
                          const char *cancel_key)
{
    double now = clock_ms();
    if (now < progress->next_ms)
        return false;
    progress->next_ms = now + STEP_MS;
    text_clear(&progress->text);
    if (total)
        lines_add_bar_to(&progress->text, (double)done / (double)total, BAR_WIDTH);
    text_printf(&progress->text, " %s read (%s cancels) ", show_bytes((double)done).text,
                cancel_key);
    text_add_slice(&progress->text, slice_file_name(slice_of(path)));
    return true;
}
