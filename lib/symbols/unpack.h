/* Decompressing whole ELF files: kernel modules and MiniDebugInfo. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

#define PF_MAX_UNPACKED ((size_t)1 << 30)

/* Whether @start is how data begins that this build can decompress. */
bool pf_is_packed(struct pf_cursor start);
/* False if the data is damaged or grows past the limit, or if @plain has failed. */
bool pf_unpack(struct pf_cursor packed, struct pf_buf *plain);
