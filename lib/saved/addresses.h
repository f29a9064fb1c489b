/* Telling which values of a tracepoint are absolute addresses, which a saved profile leaves out. */
#pragma once

#include "base/intern.h"
#include "profile/values.h"

/* Whether @value, whose text is among @strings, is an address or holds one. */
bool pf_value_has_address(const struct pf_field_value *value, const struct pf_intern *strings);
