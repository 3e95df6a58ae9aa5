/* What the runtime's events say of a method, whatever the scope. */
#pragma once

#include "model/trace/trace.h"

const CodeVersion *traced_method_r2r_code(const Trace *trace, const Method *method); /* or NULL */
bool traced_method_had_r2r(const Trace *trace, const Method *method);
bool traced_method_is_instantiation(const Trace *trace, const Method *method);
Slice traced_method_type(const Trace *trace, const Method *method); /* Ns.Outer`1+Inner[A] */
