/* The order, units and sample counts of a pprof profile's events. */
#include "import/pprof_events.h"

static struct pf_span text_of(const struct pf_pprof_file *file, uint64_t index)
{
	struct pf_span text;
	pf_pprof_file_string(file, index, &text);
	return text;
}

/* The last column called @name, or PF_PPROF_UNCOUNTED. */
static size_t find_column(const struct pf_pprof_file *file, struct pf_span name)
{
	for (size_t i = file->types.len; name.len && i--;)
		if (pf_span_equal(text_of(file, file->types.items[i].name), name))
			return i;
	return PF_PPROF_UNCOUNTED;
}

static bool is_count(const struct pf_pprof_file *file, size_t column)
{
	return pf_span_is(text_of(file, file->types.items[column].unit), "count");
}

/* Go pairs its types: alloc_objects counts alloc_space, and contentions counts delay. */
static size_t find_count_column(const struct pf_pprof_file *file, size_t column)
{
	size_t samples = find_column(file, pf_span_of("samples"));
	if (samples != PF_PPROF_UNCOUNTED)
		return samples;
	if (is_count(file, column))
		return column;
	return column && is_count(file, column - 1) ? column - 1 : PF_PPROF_UNCOUNTED;
}

static bool is_zero(char c)
{
	return c == '0';
}

/*
 * Our own writer calls the weights of folded text "weight", and a unit such as "/100" a fraction.
 */
static bool is_unitless(struct pf_span name, struct pf_span unit, struct pf_pprof_event *event)
{
	size_t zeros = pf_span_trail(unit, is_zero);
	unit.len -= zeros;
	if (zeros && zeros <= PF_MAX_DECIMALS && pf_span_ends(unit, "/1"))
		event->decimals = (uint8_t)zeros;
	return event->decimals || (pf_span_is(name, "weight") && pf_span_is(unit, "count"));
}

/* Sets the scale of @event, and returns its unit. */
static struct pf_span find_unit(struct pf_span name, struct pf_span unit,
				struct pf_pprof_event *event)
{
	static const struct {
		const char *name, *abbreviation;
		uint64_t nanoseconds;
	} times[] = { { "nanoseconds", "ns", 1 },
		      { "microseconds", "us", 1000 },
		      { "milliseconds", "ms", 1000000 },
		      { "seconds", "s", PF_NS_PER_S } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(times); i++) {
		if (pf_span_is(unit, times[i].name) || pf_span_is(unit, times[i].abbreviation)) {
			event->scale = times[i].nanoseconds;
			return pf_span_of(PF_UNIT_NANOSECONDS);
		}
	}
	if (unit.len && !pf_span_is(unit, "count"))
		return unit;
	return name.len ? name : pf_span_of(PF_UNIT_SAMPLES);
}

/* A diff has no unit, for its two sides have no counts of their own. */
static struct pf_error *declare(const struct pf_pprof_file *file, struct pf_sink *sink,
				struct pf_pprof_event *event)
{
	struct pf_profile *profile = sink->profile;
	struct pf_pprof_type type = file->types.items[event->column];
	struct pf_span name, unit;
	if (!pf_pprof_file_string(file, type.name, &name) ||
	    !pf_pprof_file_string(file, type.unit, &unit))
		return sink->diag->damage ?
			       pf_error_prefix(PF_TAKE(sink->diag->damage), "its names are lost") :
			       pf_error_create("it is cut short: its names are lost");
	event->count_column = find_count_column(file, event->column);
	event->period =
		pf_span_equal(name, text_of(file, file->period_type.name)) ? file->period : 0;
	event->scale = 1;
	bool has_unit =
		!(file->types.len == 1 && is_unitless(name, unit, event)) && !profile->is_diff;
	unit = find_unit(name, unit, event);
	uint32_t name_id = pf_intern_add(&profile->strings, name.text, name.len);
	uint32_t unit_id = pf_intern_add(&profile->strings, unit.text, unit.len);
	return pf_sink_declare(sink, name_id ? pf_profile_string(profile, name_id) : "unknown",
			       has_unit ? pf_profile_string(profile, unit_id) : NULL,
			       &event->index);
}

static size_t list_columns(const struct pf_pprof_file *file, const char *wanted,
			   struct pf_pprof_event *events)
{
	size_t first = find_column(file, text_of(file, file->default_type)), count = 0;
	size_t hidden = wanted && strcmp(wanted, "samples") == 0 ?
				PF_PPROF_UNCOUNTED :
				find_column(file, pf_span_of("samples"));
	events[count++].column = first = pf_min(first, file->types.len - 1);
	for (size_t i = 0; i < file->types.len; i++)
		if (i != first && i != hidden)
			events[count++].column = i;
	return count;
}

/* The column that the sink is going to choose, or PF_PPROF_UNCOUNTED. */
static size_t foresee_choice(const struct pf_pprof_file *file, const char *wanted, uint64_t nonzero,
			     const struct pf_pprof_event *events, size_t count)
{
	uint64_t index;
	if (wanted && pf_span_decimal(pf_span_of(wanted), &index))
		return index < count ? events[index].column : PF_PPROF_UNCOUNTED;
	if (wanted)
		return find_column(file, pf_span_of(wanted));
	for (size_t i = 0; i < count; i++)
		if (nonzero >> events[i].column & 1)
			return events[i].column;
	return PF_PPROF_UNCOUNTED;
}

struct pf_error *pf_pprof_declare_events(const struct pf_pprof_file *file,
					 struct pf_pprof_signs signs, struct pf_sink *sink,
					 struct pf_pprof_event *events, size_t *count)
{
	const char *wanted = sink->opts->event;
	*count = file->types.len ? list_columns(file, wanted, events) : 0;
	size_t shown = foresee_choice(file, wanted, signs.nonzero, events, *count);
	sink->profile->is_diff = shown != PF_PPROF_UNCOUNTED && (signs.negative >> shown & 1) &&
				 pf_sink_needs_stacks(sink);
	for (size_t i = 0; i < *count; i++)
		PF_TRY(declare(file, sink, &events[i]));
	return NULL;
}
