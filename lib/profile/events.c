/* The grammar of perf's event names: name, name:modifiers, pmu/name,terms/modifiers. */
#include "profile/events.h"

#include "base/span.h"
#include "base/text.h"

#include <inttypes.h>

#define MODIFIERS "ukhIGHpPSDWebRX"

struct event_name {
	struct pf_span pmu, base, modifiers;
};

/* Whether the first word between the slashes is a setting, and not an event of a PMU. */
static bool is_term(struct pf_span word)
{
	static const char *const switches[] = { "inherit",	"no-inherit", "overwrite",
						"no-overwrite", "time",	      "percore",
						"aux-output" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(switches); i++)
		if (pf_span_is(word, switches[i]))
			return true;
	return !word.len || memchr(word.text, '=', word.len);
}

static struct event_name parse_name(const char *name)
{
	struct event_name parts = { .base = pf_span_of(name) };
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	if (open && close > open) {
		struct pf_span outer = { name, open - name };
		struct pf_span inner = { open + 1, strcspn(open + 1, ",/") };
		/* cpu-clock/period=1000/ has terms but no PMU; cpu/event=0x3c,umask=1/ no name. */
		if (!is_term(inner)) {
			parts.pmu = outer;
			parts.base = inner;
		} else if (!pf_string_starts(inner.text, "event=") &&
			   !pf_string_starts(inner.text, "config=")) {
			parts.base = outer;
		}
		const char *modifiers = close + 1 + (close[1] == ':');
		parts.modifiers = pf_span_of(modifiers);
	}
	const char *end = parts.base.text + parts.base.len;
	const char *colon = memrchr(parts.base.text, ':', parts.base.len);
	if (colon && strspn(colon + 1, MODIFIERS) >= (size_t)(end - colon - 1)) {
		parts.modifiers = (struct pf_span){ colon + 1, end - colon - 1 };
		parts.base.len = colon - parts.base.text;
	}
	return parts;
}

bool pf_event_matches(const char *name, const char *wanted)
{
	struct event_name have = parse_name(name), want = parse_name(wanted);
	return pf_span_equal(have.base, want.base) &&
	       (!want.pmu.len || pf_span_equal(have.pmu, want.pmu)) &&
	       (!want.modifiers.len || pf_span_equal(have.modifiers, want.modifiers));
}

void pf_event_classify(struct pf_event *event, struct pf_intern *strings)
{
	struct event_name parts = parse_name(event->name);
	if (!parts.pmu.len)
		return;
	PF_AUTO_BUF struct pf_buf family = { 0 };
	pf_buf_printf(&family, "%.*s:%.*s", (int)parts.base.len, parts.base.text,
		      (int)parts.modifiers.len, parts.modifiers.text);
	strings->failed |= family.failed;
	event->pmu = pf_intern_add(strings, parts.pmu.text, parts.pmu.len);
	event->family = pf_intern_add_string(strings, pf_buf_text(&family));
}

const char *pf_event_unit(struct pf_intern *strings, const char *name)
{
	struct pf_span base = parse_name(name).base;
	if (pf_span_is(base, "cpu-clock") || pf_span_is(base, "task-clock") ||
	    pf_span_is(base, "offcpu-time"))
		return PF_UNIT_NANOSECONDS;
	if (pf_span_is(base, "cpu-cycles"))
		return "cycles";
	if (!base.len)
		return "events";
	return pf_intern_bytes(strings, pf_intern_add(strings, base.text, base.len));
}

const char *pf_event_field_unit(const char *field)
{
	return strstr(field, PF_UNIT_BYTES) ? PF_UNIT_BYTES : field;
}

struct pf_error *pf_events_write(const struct pf_events *events, unsigned int decimals,
				 struct pf_output *out)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_buf_add_string(&text, "index\tname\tsamples\tweight\n");
	for (size_t i = 0; i < events->len; i++) {
		const struct pf_event *event = &events->items[i];
		char weight[PF_DECIMAL_SIZE];
		pf_text_decimal(weight, event->total.weight, decimals);
		pf_buf_printf(&text, "%zu\t", i);
		pf_text_add_printable(&text, event->name);
		if (event->unit)
			pf_buf_printf(&text, "\t%" PRIu64 "\t%s\n", event->total.count, weight);
		else
			pf_buf_printf(&text, "\t-\t%s\n", weight);
	}
	if (text.failed)
		return pf_error_nomem();
	pf_output_write(out, text.data, text.len);
	return NULL;
}
