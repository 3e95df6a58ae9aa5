/* Native code: `symbols` says what was and was not named, and `native` what it costs and is. */
#pragma once

#include "model/native/chain.h"
#include "views/native/options.h"
#include "views/page/view.h"

extern const View symbols_view, native_view;

/* Lines from the managed method down to the counts of instructions. */
void chain_describe(const Chain *chain, Lines *out);
/* The same for a frame of a trace. It adds nothing unless the frame is native. */
void native_describe_frame(const Trace *trace, VersionId version, Lines *out);
/* A symbol as a name: narrow screens get the managed method. `store` may be NULL. */
Cell native_symbol_cell(NativeStore *store, const char *symbol, Text *scratch);
/* The managed method of an IL2CPP symbol; unknown for any other. */
Cell native_managed_cell(NativeStore *store, const char *symbol, Text *scratch);
Cell native_evidence_cell(NativeStore *store, const char *symbol, Text *scratch);

/* For a PDB, a binary or a map that was opened by itself. */
void native_summarise_symbols(const Input *input, Text *out);
void native_describe_symbols(const Input *input, Lines *out);

/* Each leads to a view of this pane. The first needs a native frame. */
void native_open_frame(const Trace *trace, VersionId version, Jump *jump);
bool native_go_to_functions(const Page *page, RowId row, Jump *jump, Text *message);
bool native_go_to_symbols(const Page *page, RowId row, Jump *jump, Text *message);
