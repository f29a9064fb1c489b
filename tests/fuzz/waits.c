/* A folder's waits.bin. */
#include "folder/waits.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_first_waits waits;
	struct pf_first_wait wait;
	struct pf_error *err = pf_first_waits_open(data, size, &waits);
	while (!err && pf_cursor_left(&waits.rest) && !(err = pf_first_waits_next(&waits, &wait)))
		if (wait.kernel + wait.kernel_depth * sizeof(uint64_t) != wait.stack ||
		    wait.stack + wait.stack_size > data + size)
			abort();
	pf_error_destroy(err);
	return 0;
}
