/* The events of the JDK's recorder and of async-profiler, by their and their fields' names. */
#include "import/jfr_event.h"

/* What reading an event costs, as so many bytes walked. */
#define EVENT_COST 256
/* Thread dumps that come at least this often are meant as samples. */
#define MAX_DUMP_PERIOD_MS 1000

enum meaning {
	EXECUTION, /* cpu, or else wall by its thread's state. */
	COUNTED,
	BATCH,
	SIZED,
	NEW_TLAB,
	ESTIMATE,
	TIMED,
	PARK,
	DUMP,
	MALLOC,
	FREE,
	PROCESS,
	LOST_SAMPLES,
	LOST_BYTES,
};

struct rule {
	const char *type;
	enum meaning meaning;
	enum pf_jfr_class which;
	const char *amount, *thread, *subject; /* Fields. */
};

static const struct rule rules[] = {
	{ "jdk.ExecutionSample", EXECUTION, PF_JFR_CPU, NULL, "sampledThread" },
	{ "jdk.NativeMethodSample", COUNTED, PF_JFR_NATIVE, NULL, "sampledThread" },
	{ "jdk.CPUTimeSample", TIMED, PF_JFR_CPU_TIME, "samplingPeriod", "eventThread" },
	{ "profiler.WallClockSample", BATCH, PF_JFR_WALL, "samples", "sampledThread" },
	{ "jdk.ObjectAllocationInNewTLAB", NEW_TLAB, PF_JFR_ALLOC, "tlabSize", "eventThread",
	  "objectClass" },
	{ "jdk.ObjectAllocationOutsideTLAB", SIZED, PF_JFR_ALLOC, "allocationSize", "eventThread",
	  "objectClass" },
	{ "jdk.ObjectAllocationSample", ESTIMATE, PF_JFR_ALLOC, "weight", "eventThread",
	  "objectClass" },
	{ "jdk.JavaMonitorEnter", TIMED, PF_JFR_LOCK, "duration", "eventThread", "monitorClass" },
	{ "jdk.ThreadPark", PARK, PF_JFR_LOCK, "duration", "eventThread", "parkedClass" },
	{ "jdk.ThreadDump", DUMP, PF_JFR_WALL },
	{ "profiler.LiveObject", SIZED, PF_JFR_LIVE, "allocationSize", "eventThread",
	  "objectClass" },
	{ "profiler.Malloc", MALLOC, PF_JFR_MALLOC, "size", "eventThread" },
	{ "profiler.Free", FREE, PF_JFR_MALLOC },
	{ "profiler.NativeLock", TIMED, PF_JFR_NATIVE_LOCK, "duration", "eventThread" },
	{ "jdk.MethodTrace", TIMED, PF_JFR_TRACE, "duration", "eventThread" },
	{ "jdk.JVMInformation", PROCESS, .amount = "pid" },
	{ "jdk.CPUTimeSamplesLost", LOST_SAMPLES, .amount = "lostSamples" },
	{ "jdk.DataLoss", LOST_BYTES, .amount = "amount" },
};

static const struct {
	const char *name, *unit;
} classes[PF_JFR_CLASS_COUNT] = {
	[PF_JFR_CPU] = { "cpu", PF_UNIT_SAMPLES },
	[PF_JFR_COUNTER] = { NULL, PF_UNIT_SAMPLES },
	[PF_JFR_CPU_TIME] = { "cpu-time", PF_UNIT_NANOSECONDS },
	[PF_JFR_WALL] = { "wall", PF_UNIT_SAMPLES },
	[PF_JFR_NATIVE] = { "native", PF_UNIT_SAMPLES },
	[PF_JFR_ALLOC] = { "alloc", PF_UNIT_BYTES },
	[PF_JFR_LIVE] = { "alloc-live", PF_UNIT_BYTES },
	[PF_JFR_LOCK] = { "lock", PF_UNIT_NANOSECONDS },
	[PF_JFR_MALLOC] = { "nativemem", PF_UNIT_BYTES },
	[PF_JFR_MALLOC_LIVE] = { "nativemem-live", PF_UNIT_BYTES },
	[PF_JFR_NATIVE_LOCK] = { "nativelock", PF_UNIT_NANOSECONDS },
	[PF_JFR_TRACE] = { "trace", PF_UNIT_NANOSECONDS },
};

const char *pf_jfr_class_name(const struct pf_jfr_events *events, enum pf_jfr_class which)
{
	return classes[which].name ?: pf_buf_text(&events->sampled);
}

const char *pf_jfr_class_unit(enum pf_jfr_class which)
{
	return classes[which].unit;
}

bool pf_jfr_is_async(const struct pf_jfr_chunk *chunk)
{
	return pf_jfr_metadata_find(&chunk->metadata, "profiler.types.LogLevel");
}

struct pf_error *pf_jfr_events_init(struct pf_jfr_events *events, const struct pf_jfr_chunk *chunk,
				    int64_t *budget)
{
	*events = (struct pf_jfr_events){ .chunk = chunk,
					  .budget = budget,
					  .rest = chunk->events,
					  .is_async = pf_jfr_is_async(chunk) };

	for (size_t i = 0; i < PF_ARRAY_SIZE(rules); i++) {
		const struct pf_jfr_type *type =
			pf_jfr_metadata_find(&chunk->metadata, rules[i].type);
		if (type && !pf_map_set_pointer(&events->rules, type->id, &rules[i]))
			return pf_error_nomem();
	}
	return NULL;
}

void pf_jfr_events_deinit(struct pf_jfr_events *events)
{
	pf_map_deinit(&events->rules);
	pf_buf_deinit(&events->scratch);
	pf_buf_deinit(&events->sampled);
}

static const char *text_of(struct pf_jfr_events *events, struct pf_jfr_value value)
{
	pf_buf_truncate(&events->scratch, 0);
	pf_jfr_add_text(&events->scratch, value);
	return pf_buf_text(&events->scratch);
}

static bool is_short_period(const char *text)
{
	char *unit;
	unsigned long long amount = strtoull(text, &unit, 10);
	unit += strspn(unit, " ");
	uint64_t limit = strcmp(unit, "s") == 0	 ? MAX_DUMP_PERIOD_MS / 1000 :
			 strcmp(unit, "ms") == 0 ? MAX_DUMP_PERIOD_MS :
						   0;
	return amount && amount <= limit;
}

static void read_settings(struct pf_jfr_events *events)
{
	const struct pf_jfr_metadata *metadata = &events->chunk->metadata;
	const struct pf_jfr_type *dump = pf_jfr_metadata_find(metadata, "jdk.ThreadDump");
	struct pf_cursor rest = events->chunk->events;
	struct pf_jfr_value setting = { pf_jfr_metadata_find(metadata, "jdk.ActiveSetting"),
					.chunk_len = rest.len, .budget = events->budget };
	events->has_settings = true;
	for (uint64_t type_id; setting.type && pf_jfr_next_event(&rest, &type_id, &setting.at);) {
		if (type_id != setting.type->id)
			continue;
		const char *name = text_of(events, pf_jfr_get(setting, "name"));
		if (events->is_async && !events->sampled.len && strcmp(name, "event") == 0)
			pf_jfr_add_text(&events->sampled, pf_jfr_get(setting, "value"));
		else if (dump && strcmp(name, "period") == 0 &&
			 pf_jfr_get_number(setting, "id") == dump->id)
			events->dumps_often |=
				is_short_period(text_of(events, pf_jfr_get(setting, "value")));
	}
	events->scratch.failed |= events->sampled.failed;
}

/*
 * Without batching, async-profiler writes wall samples as execution samples with a thread's state.
 * Before version 3 it had no default state, and then only sleeping tells them apart.
 */
static bool is_wall_sample(struct pf_jfr_events *events, struct pf_jfr_value event)
{
	if (!events->is_async)
		return false;
	struct pf_jfr_value state = pf_jfr_get(event, "state");
	const char *name = text_of(events, state);
	return strcmp(name, "STATE_SLEEPING") == 0 ||
	       (strcmp(name, "STATE_RUNNABLE") == 0 && state.type->constants.len > 2);
}

static enum pf_jfr_class classify_execution(struct pf_jfr_events *events, struct pf_jfr_value event)
{
	static const char *const timers[] = { "", "cpu", "itimer", "ctimer", "cpu-clock" };
	if (events->is_async && !events->has_settings)
		read_settings(events);
	const char *sampled = pf_buf_text(&events->sampled);
	if (strcmp(sampled, "wall") == 0 || is_wall_sample(events, event))
		return PF_JFR_WALL;
	for (size_t i = 0; i < PF_ARRAY_SIZE(timers); i++)
		if (strcmp(sampled, timers[i]) == 0)
			return PF_JFR_CPU;
	return PF_JFR_COUNTER;
}

/* Threads also park to wait for work, which is no contention. */
static bool is_lock(struct pf_jfr_events *events, struct pf_jfr_value holder)
{
	const char *name = text_of(events, pf_jfr_get(holder, "name"));
	return events->is_async || strstr(name, "/ReentrantLock") ||
	       strstr(name, "/ReentrantReadWriteLock") || strstr(name, "/StampedLock") ||
	       strstr(name, "/Semaphore");
}

/* Returns whether the event is a sample. */
static bool interpret(struct pf_jfr_events *events, const struct rule *rule,
		      struct pf_jfr_value event, struct pf_jfr_sample *sample)
{
	uint64_t amount = rule->amount ? pf_jfr_get_number(event, rule->amount) : 1;
	*sample = (struct pf_jfr_sample){ rule->which, { 1, amount > INT64_MAX ? 0 : amount } };

	switch (rule->meaning) {
	case EXECUTION:
		sample->which = classify_execution(events, event);
		return true;
	case BATCH:
		sample->tally.count = sample->tally.weight = amount & INT32_MAX;
		return sample->tally.count;
	case NEW_TLAB:
		sample->tally.weight = amount ?: pf_jfr_get_number(event, "allocationSize");
		return true;
	case ESTIMATE:
		sample->is_estimate = true;
		return true;
	case TIMED:
	case PARK:
		sample->tally.weight = pf_jfr_chunk_duration(events->chunk, sample->tally.weight);
		return rule->meaning == TIMED || is_lock(events, pf_jfr_get(event, rule->subject));
	case DUMP:
		if (!events->has_settings)
			read_settings(events);
		sample->is_dump = true;
		return events->dumps_often;
	case MALLOC:
	case FREE:
		sample->address = pf_jfr_get_number(event, "address");
		sample->is_free = rule->meaning == FREE;
		return true;
	case COUNTED:
	case SIZED:
		return true;
	case PROCESS:
		events->pid = amount & INT32_MAX;
		break;
	case LOST_SAMPLES:
		events->lost_samples += amount & INT32_MAX;
		break;
	case LOST_BYTES:
		events->lost_bytes += amount;
		break;
	}
	return false;
}

void pf_jfr_events_skip_like(struct pf_jfr_events *events, const struct pf_jfr_sample *sample)
{
	const struct rule *rule = pf_map_get_pointer(&events->rules, sample->event.type->id);
	if (rule->which != PF_JFR_MALLOC && (rule->meaning != EXECUTION || !events->is_async))
		pf_map_remove(&events->rules, sample->event.type->id);
}

bool pf_jfr_events_next(struct pf_jfr_events *events, struct pf_jfr_sample *ret)
{
	struct pf_jfr_value event = { .chunk_len = events->rest.len, .budget = events->budget };
	for (uint64_t type_id; pf_jfr_next_event(&events->rest, &type_id, &event.at);) {
		const struct rule *rule = pf_map_get_pointer(&events->rules, type_id);
		if (!rule)
			continue;
		if ((*events->budget -= EVENT_COST) < 0)
			break;
		event.type = pf_map_get_pointer(&events->chunk->metadata.by_id, type_id);
		if (!interpret(events, rule, event, ret))
			continue;
		ret->time = pf_jfr_chunk_time(events->chunk, pf_jfr_get_number(event, "startTime"));
		ret->event = event;
		ret->thread_field = rule->thread;
		ret->subject_field = rule->subject;
		return true;
	}
	return false;
}
