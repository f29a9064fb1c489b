/* Makes a small ELF file whose code and call-frame instructions a test chooses. */
#pragma once

#include "base/buf.h"
#include "unwind/machine.h"

/* The code is loaded here. The instructions describe the first PF_TEST_DESCRIBED bytes of it. */
#define PF_TEST_CODE 0x1000
#define PF_TEST_DESCRIBED 16

struct pf_test_cfi {
	enum pf_arch arch; /* Not i386: the file has 64-bit headers. */
	bool is_signal;
	/* DW_CFA_ operations that start from nothing. Code offsets count bytes, data offsets -8. */
	const void *instructions;
	size_t len;
	const void *code;
	size_t code_len;
};

void pf_test_cfi_file(const struct pf_test_cfi *cfi, struct pf_buf *file);
