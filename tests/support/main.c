/* Runs a Check suite in a scratch folder of its own and reports in TAP. */
#include "support/support.h"

#include <ftw.h>
#include <stdio.h>

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	(void)st, (void)type, (void)walk;
	return remove(path);
}

int main(void)
{
	const char *tmp = getenv("TMPDIR");
	PF_AUTO_FREE char *scratch =
		pf_string_format("%s/perfflame-test-XXXXXX", tmp ? tmp : "/tmp");
	if (!scratch || !mkdtemp(scratch) || setenv("PF_SCRATCH", scratch, 1) != 0)
		return 1;
	SRunner *runner = srunner_create(pf_test_suite());
	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);
	int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return failed != 0;
}
