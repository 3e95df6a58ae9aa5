#include "loaders/native/symbols.h"

void symbols_attach(Trace *trace, const Loading *loading)
{
    (void)trace;
}
