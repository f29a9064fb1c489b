/* Collecting messages as a set. */
#include "resolve/notes.h"

#include "base/buf.h"

static void add(struct pf_notes *notes, enum pf_log_level level, const char *topic,
		const char *text)
{
	PF_AUTO_BUF struct pf_buf message = { 0 };
	pf_buf_printf(&message, "%c%s%c%s", level == PF_LOG_WARNING ? 'W' : 'n', topic, 0, text);
	if (message.failed || !pf_intern_add(&notes->messages, message.data, message.len))
		pf_diag_nomem(&notes->diag);
}

/* The diag's lock is held. */
static void keep(void *context, enum pf_log_level level, const char *text)
{
	add(context, level, "", text);
}

void pf_notes_init(struct pf_notes *notes)
{
	notes->messages = (struct pf_intern){ 0 };
	pf_diag_init(&notes->diag, NULL, keep, notes);
	notes->diag.is_unordered = true;
}

void pf_notes_deinit(struct pf_notes *notes)
{
	pf_diag_deinit(&notes->diag);
	pf_intern_deinit(&notes->messages);
}

void pf_notes_warn_once(struct pf_notes *notes, const char *topic, const char *fmt, ...)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&text, fmt, args);
	va_end(args);
	if (text.failed)
		pf_diag_nomem(&notes->diag);
	pthread_mutex_lock(&notes->diag.lock);
	add(notes, PF_LOG_WARNING, topic, pf_buf_text(&text));
	pthread_mutex_unlock(&notes->diag.lock);
}

static const char *text_of(const char *message)
{
	return strchr(message, 0) + 1;
}

static int compare_messages(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	return strcmp(a, b) ?: strcmp(text_of(a), text_of(b));
}

void pf_notes_tell(struct pf_notes *notes, struct pf_diag *diag)
{
	size_t count = pf_intern_count(&notes->messages) - 1;
	PF_AUTO_FREE const char **sorted = calloc(count + 1, sizeof(*sorted));
	if (!sorted || notes->diag.nomem) {
		pf_diag_nomem(diag);
		return;
	}
	for (size_t i = 0; i < count; i++)
		sorted[i] = pf_intern_bytes(&notes->messages, i + 1);
	qsort(sorted, count, sizeof(*sorted), compare_messages);
	for (size_t i = 0; i < count; i++) {
		bool has_topic = sorted[i][1];
		if (*sorted[i] == 'n')
			pf_diag_note(diag, "%s", text_of(sorted[i]));
		else if (!has_topic || !i || strcmp(sorted[i - 1], sorted[i]) != 0)
			pf_diag_warn(diag, "%s", text_of(sorted[i]));
	}
	if (notes->diag.damage) {
		pf_diag_damage(diag, PF_TAKE(notes->diag.damage));
		diag->damage_count += notes->diag.damage_count - 1;
	}
}
