/* The grammar of perf's event names: name, name:modifiers, pmu/name,terms/modifiers. */
#include "profile/events.h"

#include "base/span.h"
#include "base/text.h"

#include <inttypes.h>

#define MODIFIERS "ukhIGHpPSDWebRX"

struct event_name {
	struct pf_span pmu, base, modifiers;
};

static struct event_name parse_name(const char *name)
{
	struct event_name parts = { .base = pf_span_of(name) };
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	if (open && close > open) {
		struct pf_span outer = { name, open - name };
		struct pf_span inner = { open + 1, strcspn(open + 1, ",/") };
		/* cpu-clock/period=1000/ has terms but no PMU; cpu/event=0x3c,umask=1/ no name. */
		if (inner.len && !memchr(inner.text, '=', inner.len)) {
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

bool pf_event_is_twin(const char *name, const char *other)
{
	struct event_name a = parse_name(name), b = parse_name(other);
	return a.pmu.len && b.pmu.len && !pf_span_equal(a.pmu, b.pmu) &&
	       pf_span_equal(a.base, b.base) && pf_span_equal(a.modifiers, b.modifiers);
}

const char *pf_event_unit(struct pf_profile *profile, const char *name)
{
	struct pf_span base = parse_name(name).base;
	if (pf_span_is(base, "cpu-clock") || pf_span_is(base, "task-clock") ||
	    pf_span_is(base, "offcpu-time"))
		return PF_UNIT_NANOSECONDS;
	if (pf_span_is(base, "cpu-cycles"))
		return "cycles";
	if (!base.len)
		return "events";
	return pf_profile_string(profile, pf_intern_add(&profile->strings, base.text, base.len));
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
