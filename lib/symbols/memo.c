/* Keeping warnings and passing them on. */
#include "symbols/memo.h"

static void keep(void *context, enum pf_log_level level, const char *message)
{
	(void)level;
	pf_buf_add(context, message, strlen(message) + 1);
}

void pf_memo_init(struct pf_memo *memo)
{
	memo->messages = (struct pf_buf){ 0 };
	pf_diag_init(&memo->diag, NULL, keep, &memo->messages);
}

void pf_memo_deinit(struct pf_memo *memo)
{
	pf_diag_deinit(&memo->diag);
	pf_buf_deinit(&memo->messages);
}

void pf_memo_tell(const struct pf_memo *memo, struct pf_diag *diag, bool *told)
{
	/* What was said without memory may blame the wrong thing. */
	bool nomem = memo->diag.nomem || memo->messages.failed;
	if (nomem)
		pf_diag_nomem(diag);
	if (nomem || *told || !diag)
		return;
	*told = true;
	for (size_t at = 0; at < memo->messages.len; at += strlen(memo->messages.data + at) + 1)
		pf_diag_warn(diag, "%s", memo->messages.data + at);
}
