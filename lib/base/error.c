/* Error objects: a message, the offset of the fault, and whose fault it is. */
#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum error_class { ERROR_FAILURE, ERROR_USAGE, ERROR_EMPTY };

struct pf_error {
	const char *message; /* Follows the struct in its allocation. */
	int64_t offset;
	enum error_class class;
};

static const struct pf_error out_of_memory = { "out of memory", -1, ERROR_FAILURE };

struct pf_error *pf_error_nomem(void)
{
	return (struct pf_error *)&out_of_memory;
}

bool pf_error_is_nomem(const struct pf_error *err)
{
	return err == &out_of_memory;
}

/* Makes the message "@head<formatted>: @cause". @cause may be NULL. */
PF_PRINTF(5, 0)
static struct pf_error *build(enum error_class class, int64_t offset, const char *head,
			      const char *cause, const char *fmt, va_list args)
{
	char *body;
	if (vasprintf(&body, fmt, args) < 0)
		return pf_error_nomem();
	size_t size = strlen(head) + strlen(body) + (cause ? strlen(cause) : 0) + sizeof(": ");
	struct pf_error *err = malloc(sizeof(*err) + size);
	if (err) {
		char *message = (char *)(err + 1);
		snprintf(message, size, "%s%s%s%s", head, body, cause ? ": " : "",
			 cause ? cause : "");
		*err = (struct pf_error){ message, offset, class };
	}
	free(body);
	return err ? err : pf_error_nomem();
}

#define BUILD(class, offset, head, cause)                                              \
	({                                                                             \
		va_list args;                                                          \
		va_start(args, fmt);                                                   \
		struct pf_error *built = build(class, offset, head, cause, fmt, args); \
		va_end(args);                                                          \
		built;                                                                 \
	})

struct pf_error *pf_error_create(const char *fmt, ...)
{
	return BUILD(ERROR_FAILURE, -1, "", NULL);
}

struct pf_error *pf_error_usage(const char *fmt, ...)
{
	return BUILD(ERROR_USAGE, -1, "", NULL);
}

struct pf_error *pf_error_empty(const char *fmt, ...)
{
	return BUILD(ERROR_EMPTY, -1, "", NULL);
}

struct pf_error *pf_error_at(uint64_t offset, const char *fmt, ...)
{
	char head[40];
	snprintf(head, sizeof(head), "offset 0x%" PRIx64 ": ", offset);
	return BUILD(ERROR_FAILURE, (int64_t)offset, head, NULL);
}

struct pf_error *pf_error_system(int errnum, const char *fmt, ...)
{
	if (errnum == ENOMEM)
		return pf_error_nomem();
	return BUILD(ERROR_FAILURE, -1, "", strerror(errnum));
}

struct pf_error *pf_error_prefix(struct pf_error *err, const char *fmt, ...)
{
	if (!err || pf_error_is_nomem(err))
		return err;
	struct pf_error *longer = BUILD(err->class, err->offset, "", err->message);
	pf_error_destroy(err);
	return longer;
}

const char *pf_error_message(const struct pf_error *err)
{
	return err->message;
}

int64_t pf_error_offset(const struct pf_error *err)
{
	return err->offset;
}

bool pf_error_is_usage(const struct pf_error *err)
{
	return err->class == ERROR_USAGE;
}

bool pf_error_is_empty(const struct pf_error *err)
{
	return err->class == ERROR_EMPTY;
}

void pf_error_destroy(struct pf_error *err)
{
	if (!pf_error_is_nomem(err))
		free(err);
}
