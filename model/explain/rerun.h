/* Two runs of one build, with one command. Between those a machine alone can double the time of a
 * method, so a change that nothing in the traces explains has to be larger than that. */
#pragma once

#include "model/explain/causes.h"

bool ledger_is_rerun(const Ledger *ledger);
bool machine_could_cause(const Ledger *ledger, const Blame *blame);
