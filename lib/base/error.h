/* Making errors. No call here fails: without memory it gives the out-of-memory error. */
#pragma once

#include "base/util.h"
#include "perfflame.h"

#define PF_ERROR_FN __attribute__((returns_nonnull, warn_unused_result))

PF_ERROR_FN struct pf_error *pf_error_nomem(void);
PF_ERROR_FN PF_PRINTF(1, 2) struct pf_error *pf_error_create(const char *fmt, ...);
/* The request is malformed: the commands exit with 2. */
PF_ERROR_FN PF_PRINTF(1, 2) struct pf_error *pf_error_usage(const char *fmt, ...);
/* The input is sound but has no sample to count. */
PF_ERROR_FN PF_PRINTF(1, 2) struct pf_error *pf_error_empty(const char *fmt, ...);
/* "offset 0x1a40: message" */
PF_ERROR_FN PF_PRINTF(2, 3) struct pf_error *pf_error_at(uint64_t offset, const char *fmt, ...);
/* "message: No such file or directory" */
PF_ERROR_FN PF_PRINTF(2, 3) struct pf_error *pf_error_system(int errnum, const char *fmt, ...);
/* Consumes @err and returns it with "prefix: " in front. NULL stays NULL. */
PF_PRINTF(2, 3) struct pf_error *pf_error_prefix(struct pf_error *err, const char *fmt, ...);

bool pf_error_is_nomem(const struct pf_error *err);

PF_DEFINE_CLEANUP(pf_error)

/* Returns from the calling function if @call fails. */
#define PF_TRY(call)                                \
	do {                                        \
		struct pf_error *failure_ = (call); \
		if (pf_unlikely(failure_))          \
			return failure_;            \
	} while (0)
