/* Makes one trace, in time order, of a runtime's stream and a sampler's journal, as both grow. */
#pragma once

#include "lab/capture/code_pages.h"
#include "lab/sampler/sampler.h"

typedef struct Joiner Joiner;

/* `is_live` says that the runtime began its stream after the sampler had started. */
NEVER_NULL Joiner *joiner_new(int journal, const SamplerStart *start, bool is_live);
void joiner_keep_code(Joiner *joiner, CodePages *pages); /* borrows them, to fill */
void joiner_free(Joiner *joiner);                        /* accepts NULL */

/* Takes more of the runtime's stream. A live joiner needs this call often, with bytes or without.
 * Gives the next bytes of the trace, which are valid until the next call. */
Slice joiner_add(Joiner *joiner, Slice bytes);
/* Whether the stream has ended, or cannot be followed. */
bool joiner_has_all_events(const Joiner *joiner);
/* Once the journal is complete, gives the rest: call it until it gives nothing. */
Slice joiner_drain(Joiner *joiner);
/* Then gives the closing records, and the end tag if the runtime sent its own. */
Slice joiner_end(Joiner *joiner);
bool joiner_has_samples(const Joiner *joiner);
/* Why the trace lacks the samples, or later events; NULL when all is well. */
const char *joiner_problem(const Joiner *joiner);
