#include "record/jvm_settings.h"

#include "base/file.h"
#include "record/child.h"
#include "record/jvm_agent.h"

#include <inttypes.h>

#define ASYNC_LIBRARY "libasyncProfiler.so"
#define JFR_FREQUENCY 100
/* Each of JFR's wall samples stops the JVM, and writes out every stack. */
#define JFR_WALL_FREQUENCY 20
#define ASYNC_FREQUENCY 499
#define ASYNC_WALL_FREQUENCY 97

enum event {
	EVENT_CPU = 1 << 0,
	EVENT_WALL = 1 << 1,
	EVENT_ALLOC = 1 << 2,
	EVENT_LOCK = 1 << 3,
	EVENT_NATIVE_MEMORY = 1 << 4,
	EVENT_NATIVE_LOCK = 1 << 5,
	EVENT_OTHER = 1 << 6, /* Of perf, which async-profiler may know too. */
};

#define JFR_EVENTS (EVENT_CPU | EVENT_WALL | EVENT_ALLOC | EVENT_LOCK)

static enum event classify(const char *name)
{
	static const char *const names[] = { "cpu",  "wall",	  "alloc",
					     "lock", "nativemem", "nativelock" };
	size_t i = 0;
	while (i < PF_ARRAY_SIZE(names) && strcmp(name, names[i]) != 0)
		i++;
	return 1 << i;
}

/* The enum event bits of the events that the user named. */
static unsigned int named_events(const struct pf_recorder_opts *opts)
{
	unsigned int events = 0;
	for (const char *const *name = opts->events; name && *name; name++)
		events |= classify(*name);
	return events;
}

/* Adds where an async-profiler at @home has its library: since version 3, and before. */
static void add_async_places(struct pf_strings *places, const char *home)
{
	pf_strings_add(places, "%s/lib/" ASYNC_LIBRARY, home);
	pf_strings_add(places, "%s/build/" ASYNC_LIBRARY, home);
}

char *pf_jvm_find_async(void)
{
	PF_AUTO_STRINGS struct pf_strings places = { 0 };
	PF_AUTO_FREE char *link = pf_program_find("asprof");
	PF_AUTO_FREE char *launcher = link ? realpath(link, NULL) : NULL;
	const char *home = getenv("ASYNC_PROFILER_HOME");
	if (home)
		add_async_places(&places, home);
	if (launcher)
		pf_strings_add(&places, "%.*s../lib/" ASYNC_LIBRARY,
			       (int)(pf_path_base(launcher) - launcher), launcher);
	pf_strings_add_words(&places, "/opt/async-profiler/lib/" ASYNC_LIBRARY,
			     "/usr/local/lib/" ASYNC_LIBRARY, "/usr/lib/" ASYNC_LIBRARY);
	return pf_jvm_choose_library(&places);
}

enum pf_profiler pf_jvm_choose_profiler(const struct pf_recorder_opts *opts)
{
	unsigned int events = named_events(opts);
	if (opts->profiler != PF_PROFILER_PERF || !(events & ~(EVENT_CPU | EVENT_OTHER)))
		return opts->profiler;
	PF_AUTO_FREE char *library = pf_jvm_find_async();
	return library || events & ~JFR_EVENTS ? PF_PROFILER_ASYNC : PF_PROFILER_JFR;
}

/* @setting may be NULL. */
static void add_jfr_event(struct pf_buf *text, const char *name, bool is_on, const char *setting,
			  uint32_t ms)
{
	pf_buf_printf(text, "<event name=\"jdk.%s\"><setting name=\"enabled\">%s</setting>", name,
		      is_on ? "true" : "false");
	if (setting)
		pf_buf_printf(text, "<setting name=\"%s\">%" PRIu32 " ms</setting>", setting, ms);
	pf_buf_add_string(text, "</event>\n");
}

static uint32_t jfr_period(const struct pf_recorder_opts *opts, uint32_t usual)
{
	return pf_max(1000 / (opts->frequency ?: usual), 1);
}

struct pf_error *pf_jvm_jfr_settings(const struct pf_recorder_opts *opts, struct pf_buf *text)
{
	/* These would put the user's secrets in a file that is made to be passed on. */
	static const char *const private_events[] = { "InitialEnvironmentVariable",
						      "InitialSystemProperty", "SystemProcess" };
	unsigned int events = named_events(opts);
	if (opts->flags & PF_READ_OFF_CPU || opts->unwind != PF_UNWIND_AUTO)
		return pf_error_usage(
			"JFR takes neither --off-cpu nor --unwind; for waits, use --event wall");
	for (const char *const *name = opts->events; name && *name; name++)
		if (!(classify(*name) & JFR_EVENTS))
			return pf_error_usage(
				"JFR has no event '%s'; it has cpu, wall, alloc and lock", *name);
	pf_buf_add_string(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configuration "
				"version=\"2.0\" label=\"perfflame\">\n");
	for (size_t i = 0; i < PF_ARRAY_SIZE(private_events); i++)
		add_jfr_event(text, private_events[i], false, NULL, 0);
	add_jfr_event(text, "ExecutionSample", !events || events & EVENT_CPU, "period",
		      jfr_period(opts, JFR_FREQUENCY));
	if (events) {
		if (!(events & EVENT_CPU))
			add_jfr_event(text, "NativeMethodSample", false, NULL, 0);
		add_jfr_event(text, "ThreadDump", events & EVENT_WALL, "period",
			      jfr_period(opts, JFR_WALL_FREQUENCY));
		/* JDK 16 added a sampled event. These two are in every JDK, and tell more. */
		add_jfr_event(text, "ObjectAllocationSample", false, NULL, 0);
		add_jfr_event(text, "ObjectAllocationInNewTLAB", events & EVENT_ALLOC, NULL, 0);
		add_jfr_event(text, "ObjectAllocationOutsideTLAB", events & EVENT_ALLOC, NULL, 0);
		add_jfr_event(text, "JavaMonitorEnter", events & EVENT_LOCK, "threshold", 0);
		add_jfr_event(text, "ThreadPark", events & EVENT_LOCK, "threshold", 0);
	}
	pf_buf_add_string(text, "</configuration>\n");
	return text->failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_jvm_async_settings(const struct pf_recorder_opts *opts, struct pf_buf *text)
{
	static const char *const walkers[] = { [PF_UNWIND_FP] = "fp",
					       [PF_UNWIND_DWARF] = "dwarf",
					       [PF_UNWIND_VM] = "vm",
					       [PF_UNWIND_VMX] = "vmx" };
	unsigned int events =
		named_events(opts) | (opts->flags & PF_READ_OFF_CPU ? EVENT_WALL : 0) ?: EVENT_CPU;
	const char *sampled = events & EVENT_CPU ? "cpu" : NULL;
	for (const char *const *name = opts->events; name && *name; name++) {
		if (classify(*name) != EVENT_OTHER)
			continue;
		if (sampled && strcmp(sampled, *name) != 0)
			return pf_error_usage("async-profiler cannot record both %s and %s",
					      sampled, *name);
		if (strchr(sampled = *name, ','))
			return pf_error_usage(
				"async-profiler takes no event with a comma, as in '%s'", *name);
	}
	uint64_t wall_ns = PF_NS_PER_S / (opts->frequency ?: ASYNC_WALL_FREQUENCY);
	pf_buf_add_string(text, "start,jfr,loglevel=warn");
	if (sampled)
		pf_buf_printf(text, ",event=%s", sampled);
	/* For other events the interval is a count, which async-profiler knows how to choose. */
	if (events & EVENT_CPU)
		pf_buf_printf(text, ",interval=%" PRIu64,
			      PF_NS_PER_S / (opts->frequency ?: ASYNC_FREQUENCY));
	if (events & EVENT_WALL)
		pf_buf_printf(text, sampled ? ",wall=%" PRIu64 : ",event=wall,interval=%" PRIu64,
			      wall_ns);
	for (const char *const *name = opts->events; name && *name; name++)
		if (!(classify(*name) & (EVENT_CPU | EVENT_WALL | EVENT_OTHER)))
			pf_buf_printf(text, ",event=%s", *name);
	if (opts->unwind != PF_UNWIND_AUTO)
		pf_buf_printf(text, ",cstack=%s", walkers[opts->unwind]);
	return text->failed ? pf_error_nomem() : NULL;
}
