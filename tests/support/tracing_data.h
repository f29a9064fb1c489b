/* Makes the tracing data of a recording of one tracepoint. */
#pragma once

#include "base/buf.h"

/* One line of a format. */
#define PF_TEST_FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* @fields follow the common ones, which take 8 bytes. */
void pf_test_tracing_data(struct pf_buf *data, bool big_endian, unsigned int id,
			  const char *fields);
