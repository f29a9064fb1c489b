/* The only code that uses the network. */
#pragma once

#include "base/diag.h"

/*
 * Gets the "executable" or "debuginfo" of the hexadecimal @id from the servers in DEBUGINFOD_URLS.
 * Returns its path in the client's cache, for free(), or NULL. Warns unless the servers answered.
 */
char *pf_debuginfod_fetch(const char *id, const char *kind, struct pf_diag *diag);
