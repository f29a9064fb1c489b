/* Messages for the caller's log, kept to one line each. */
#include "base/diag.h"

#include "base/buf.h"
#include "base/text.h"

#include <inttypes.h>

void pf_diag_init(struct pf_diag *diag, const char *input, pf_log_fn *log, void *context)
{
	*diag = (struct pf_diag){
		.input = input, .log = log, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER
	};
}

void pf_diag_deinit(struct pf_diag *diag)
{
	pf_error_destroy(PF_TAKE(diag->damage));
	pthread_mutex_destroy(&diag->lock);
}

PF_PRINTF(3, 0)
static void say(struct pf_diag *diag, enum pf_log_level level, const char *fmt, va_list args)
{
	if (!diag || !diag->log)
		return;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (diag->input)
		pf_buf_printf(&text, "%s: ", diag->input);
	pf_buf_vprintf(&text, fmt, args);
	if (text.failed) {
		pf_diag_nomem(diag);
		return;
	}
	pthread_mutex_lock(&diag->lock);
	diag->log(diag->context, level, pf_buf_text(&text));
	pthread_mutex_unlock(&diag->lock);
}

void pf_diag_note(struct pf_diag *diag, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	say(diag, PF_LOG_NOTE, fmt, args);
	va_end(args);
}

void pf_diag_warn(struct pf_diag *diag, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	say(diag, PF_LOG_WARNING, fmt, args);
	va_end(args);
}

void pf_diag_progress(struct pf_diag *diag, uint64_t done, uint64_t total)
{
	if (!diag || !diag->progress)
		return;
	pthread_mutex_lock(&diag->lock);
	diag->progress(diag->context, done, total);
	pthread_mutex_unlock(&diag->lock);
}

/* The message must not depend on threads. */
static bool is_earlier(const struct pf_diag *diag, const struct pf_error *fault)
{
	if (diag->is_unordered)
		return strcmp(pf_error_message(fault), pf_error_message(diag->damage)) < 0;
	return pf_error_offset(fault) >= 0 &&
	       pf_error_offset(fault) < pf_error_offset(diag->damage);
}

void pf_diag_damage(struct pf_diag *diag, struct pf_error *fault)
{
	if (pf_error_is_nomem(fault)) {
		pf_diag_nomem(diag);
		return;
	}
	if (diag) {
		pthread_mutex_lock(&diag->lock);
		if (!diag->damage || is_earlier(diag, fault)) {
			struct pf_error *later = diag->damage;
			diag->damage = fault;
			fault = later;
		}
		diag->damage_count++;
		pthread_mutex_unlock(&diag->lock);
	}
	pf_error_destroy(fault);
}

void pf_diag_nomem(struct pf_diag *diag)
{
	if (diag)
		diag->nomem = true;
}

struct pf_error *pf_diag_finish(struct pf_diag *diag, bool strict)
{
	if (!diag)
		return NULL;
	PF_CLEANUP(pf_error_cleanup) struct pf_error *damage = PF_TAKE(diag->damage);
	if (damage && !diag->nomem) {
		if (strict)
			return PF_TAKE(damage);
		if (diag->damage_count > 1)
			pf_diag_warn(diag, "%s (and %" PRIu64 " more); using all that is readable",
				     pf_error_message(damage), diag->damage_count - 1);
		else
			pf_diag_warn(diag, "%s; using all that is readable",
				     pf_error_message(damage));
	}
	return diag->nomem ? pf_error_nomem() : NULL;
}
