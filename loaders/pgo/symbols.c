#include "loaders/pgo/symbols.h"

static void free_symbols(ProfileSymbols *symbols)
{
    text_free(&symbols->bytes);
    handles_free(&symbols->handles);
    free(symbols);
}

ProfileSymbols *profile_symbols_keep(Profile *profile, Text *bytes)
{
    profile->symbols = xcalloc(1, sizeof *profile->symbols);
    profile->symbols->bytes = *bytes;
    profile->free_symbols = free_symbols;
    *bytes = (Text){0};
    return profile->symbols;
}
