/* Finds the name that a thread had in Java at a time. */
#include "jit/jvm_log.h"

/* A thread runs a little before Java knows of it, and after. Its tid is not reused so soon. */
#define MARGIN PF_NS_PER_S
#define MAX_COMM_LEN 15

static int compare_namings(const void *a, const void *b)
{
	const struct pf_jvm_naming *x = a, *y = b;
	return PF_COMPARE(x->tid, y->tid)	    ?:
		       PF_COMPARE(x->time, y->time) ?:
						      PF_COMPARE(x->record, y->record);
}

void pf_jvm_sort_namings(struct pf_jvm_log *log)
{
	pf_array_sort(&log->namings, compare_namings);
}

/* How many namings are of lower tids, or had happened to @tid by @time. */
static size_t count_namings(const struct pf_jvm_log *log, uint32_t tid, uint64_t time)
{
	const struct pf_jvm_naming key = { .tid = tid, .time = time, .record = UINT64_MAX };
	return pf_partition_point(i, log->namings.len,
				  compare_namings(&log->namings.items[i], &key) <= 0);
}

static const char *name_of(const struct pf_jvm_naming *naming)
{
	return naming->event != PF_JVM_THREAD_RESTLESS && *naming->name ? naming->name : NULL;
}

/* Without the log's clock, only a thread that had one name all along can be named. */
static const char *find_untimed(const struct pf_jvm_log *log, uint32_t tid)
{
	size_t first = count_namings(log, tid - 1, UINT64_MAX),
	       end = count_namings(log, tid, UINT64_MAX);
	for (size_t i = first + 1; i < end; i++)
		if (strcmp(log->namings.items[i].name, log->namings.items[first].name) != 0)
			return NULL;
	return first < end ? name_of(&log->namings.items[first]) : NULL;
}

struct pf_jvm_thread pf_jvm_find_thread(const struct pf_jvm_log *log, uint32_t tid, uint64_t time)
{
	if (log->is_nested)
		tid = pf_map_get(&log->inner_tids, tid);
	if (!tid || !log->namings.len || !log->is_timed)
		return (struct pf_jvm_thread){ tid ? find_untimed(log, tid) : NULL, UINT64_MAX };
	const struct pf_jvm_naming *all = log->namings.items,
				   *next = all + count_namings(log, tid, time);
	const struct pf_jvm_naming *last = next > all && next[-1].tid == tid ? next - 1 : NULL;
	if (next == all + log->namings.len || next->tid != tid)
		next = NULL;
	uint64_t until = next ? next->time : UINT64_MAX;
	if (last && last->event != PF_JVM_THREAD_ENDED)
		return (struct pf_jvm_thread){ name_of(last), until };
	if (last && time - last->time < MARGIN)
		return (struct pf_jvm_thread){
			name_of(last), time + pf_min(until - time, MARGIN - (time - last->time))
		};
	if (next && (until - time <= MARGIN || (!last && next->event == PF_JVM_THREAD_FOUND)))
		return (struct pf_jvm_thread){ name_of(next), until };
	return (struct pf_jvm_thread){ NULL, next ? until - MARGIN : until };
}

/* Neither JVMTI nor the JVM's tables tell these names. A number at their end cannot be known. */
const char *pf_jvm_complete_name(const char *comm)
{
	static const char *const names[] = {
		"C1 CompilerThread",	      "C2 CompilerThread",
		"G1 Young RemSet Sampling",   "JFR CPU Sampler Thread",
		"JFR Sampler Thread",	      "JFR Thread Sampler",
		"JVMCI CompilerThread",	      "JVMCI-native CompilerThread",
		"Monitor Deflation Thread",   "Native Heap Trimmer",
		"Safepoint Cleanup Thread",   "Shenandoah Control Thread",
		"Shenandoah GC Threads",      "Shenandoah Regulator Thread",
		"Shenandoah Uncommit Thread", "StringDedupProcessor",
		"StringDedupThread",	      "VM Periodic Task Thread",
	};
	for (size_t i = 0; strlen(comm) == MAX_COMM_LEN && i < PF_ARRAY_SIZE(names); i++)
		if (pf_string_starts(names[i], comm))
			return names[i];
	return NULL;
}
