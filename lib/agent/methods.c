/*
 * Logs the methods of each class before any of them runs: names and lines, and the addresses by
 * which interpreted frames know them. No event follows the redefinition of a class, so
 * its new addresses are found by looking.
 */
#include "agent/agent.h"

/* A class record, made without the lock and numbered with it. */
struct description {
	struct pf_buf fields;
	PF_ARRAY(struct pf_agent_method) methods;
	char *signature;
	bool for_map;
};

static void release(const struct pf_agent *agent, void *memory)
{
	if (memory)
		(*agent->jvmti)->Deallocate(agent->jvmti, memory);
}

static void add_lines(const struct pf_agent *agent, jmethodID id, struct pf_buf *fields)
{
	PF_AUTO_BUF struct pf_buf part = { 0 };
	jvmtiLineNumberEntry *lines = NULL;
	jint count = 0;
	if ((*agent->jvmti)->GetLineNumberTable(agent->jvmti, id, &count, &lines))
		count = 0;
	for (jint i = 0; i < count; i++)
		pf_agent_add(&part, lines[i].start_location, lines[i].line_number);
	release(agent, lines);
	pf_agent_add_part(fields, &part);
}

static void add_place(struct pf_buf *fields, struct pf_hotspot_method place)
{
	pf_agent_add(fields, place.address, place.bytecodes ^ place.address, place.size);
}

/* A method that the JVM cannot name gets an empty name, so that it is asked about only once. */
static void describe_method(const struct pf_agent *agent, jmethodID id, bool is_pinned,
			    struct description *class)
{
	char *name = NULL, *descriptor = NULL;
	(*agent->jvmti)->GetMethodName(agent->jvmti, id, &name, &descriptor, NULL);
	struct pf_hotspot_method place = pf_hotspot_method(&agent->vm, id, is_pinned);
	pf_agent_add_text(&class->fields, name);
	pf_agent_add_text(&class->fields, descriptor);
	add_place(&class->fields, place);
	add_lines(agent, id, &class->fields);

	struct pf_agent_method method = { id, place.address, .is_current = true };
	if (class->for_map && class->signature && name)
		method.map_name = pf_string_format("%s::%s", class->signature, name);
	if (!pf_array_push(&class->methods, method)) {
		free(method.map_name);
		class->fields.failed = true;
	}
	release(agent, name);
	release(agent, descriptor);
}

static bool number_methods(struct pf_agent_log *log, struct description *class)
{
	if (!pf_array_reserve(&log->methods, log->methods.len + class->methods.len))
		return false;
	for (size_t i = 0; i < class->methods.len; i++) {
		struct pf_agent_method *method = &class->methods.items[i];
		uint64_t earlier = pf_map_get(&log->numbers, (uintptr_t)method->id);
		if (earlier)
			log->methods.items[earlier - 1].id = NULL;
		log->methods.items[log->methods.len++] = *method;
		method->map_name = NULL;
		if (!pf_map_set(&log->numbers, (uintptr_t)method->id, log->methods.len))
			return false;
	}
	return true;
}

/* @class may be NULL. A reference to it keeps its methods in memory. */
static void log_methods(struct pf_agent *agent, jclass class, const jmethodID *ids, jint count,
			bool is_new)
{
	struct description description = { 0 };
	char *file = NULL;
	struct pf_agent_log *log = pf_agent_lock(agent);
	if (!log)
		return;
	description.for_map = log->map_fd >= 0;
	pf_agent_unlock(agent);

	if (class) {
		(*agent->jvmti)
			->GetClassSignature(agent->jvmti, class, &description.signature, NULL);
		(*agent->jvmti)->GetSourceFileName(agent->jvmti, class, &file);
	}
	pf_agent_add_text(&description.fields, description.signature);
	pf_agent_add_text(&description.fields, file);
	pf_agent_add(&description.fields, count);
	for (jint i = 0; i < count; i++)
		describe_method(agent, ids[i], class != NULL, &description);
	pf_agent_add(&description.fields, is_new);
	release(agent, description.signature);
	release(agent, file);

	log = pf_agent_lock(agent);
	if (log) {
		description.fields.failed |= !number_methods(log, &description);
		pf_agent_write(agent, PF_JVM_CLASS, &description.fields);
		pf_agent_unlock(agent);
	}
	for (size_t i = 0; i < description.methods.len; i++)
		free(description.methods.items[i].map_name);
	free(description.methods.items);
	pf_buf_deinit(&description.fields);
}

void pf_agent_log_class(struct pf_agent *agent, jclass class, bool is_new)
{
	jmethodID *ids = NULL;
	jint count = 0;
	/* This fails for a class that is not prepared yet, whose event is still to come. */
	if (!pf_agent_is_logging(agent) ||
	    (*agent->jvmti)->GetClassMethods(agent->jvmti, class, &count, &ids))
		return;
	if (count)
		log_methods(agent, class, ids, count, is_new);
	release(agent, ids);
}

void pf_agent_log_loaded_classes(struct pf_agent *agent, JNIEnv *jni)
{
	jclass *classes = NULL;
	jint count = 0;
	/* Any JNI call among so many references would draw a warning from -Xcheck:jni. */
	if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
		(*jni)->ExceptionClear(jni);
		return;
	}
	if ((*agent->jvmti)->GetLoadedClasses(agent->jvmti, &count, &classes))
		count = 0;
	for (jint i = 0; i < count; i++)
		pf_agent_log_class(agent, classes[i], false);
	(*jni)->PopLocalFrame(jni, NULL);
	release(agent, classes);
}

uint64_t pf_agent_method_number(const struct pf_agent *agent, jmethodID id)
{
	uint64_t number = pf_map_get(&agent->log->numbers, (uintptr_t)id);
	if (!number)
		return 0;
	const struct pf_agent_method *method = &agent->log->methods.items[number - 1];
	uintptr_t address = pf_hotspot_method_address(&agent->vm, id);
	return method->is_current && (!address || address == method->address) ? number : 0;
}

/* Logs where a method is now, if that has changed. */
static bool check_method(struct pf_agent *agent, size_t index)
{
	struct pf_agent_method *method = &agent->log->methods.items[index];
	uintptr_t address = pf_hotspot_method_address(&agent->vm, method->id);
	if (pf_likely(!address || address == method->address))
		return true;
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	struct pf_hotspot_method place = pf_hotspot_method(&agent->vm, method->id, false);
	if (!place.address)
		return true;
	method->address = place.address;
	method->is_current = false;
	pf_agent_add(&fields, agent->log->checked, index + 1);
	add_place(&fields, place);
	return pf_agent_write(agent, PF_JVM_MOVE, &fields);
}

bool pf_agent_check_methods(struct pf_agent *agent)
{
	struct pf_agent_log *log = agent->log;
	uint64_t now = pf_clock_now();
	bool may_move = pf_hotspot_may_redefine(&agent->vm);
	for (size_t i = 0; may_move && i < log->methods.len; i++)
		if (!check_method(agent, i))
			return false;
	log->checked = now;
	return true;
}

/*
 * The last redefinition has to be in the log before the next can free its methods. Many classes
 * may be redefined at once, so one method of the last class tells whether it is time to look.
 */
void pf_agent_expect_move(struct pf_agent *agent, jclass class)
{
	jmethodID *ids = NULL;
	jint count = 0;
	if ((*agent->jvmti)->GetClassMethods(agent->jvmti, class, &count, &ids))
		return;
	struct pf_agent_log *log = count ? pf_agent_lock(agent) : NULL;
	if (log) {
		bool has_moved = pf_hotspot_method_address(&agent->vm, log->sentinel) !=
				 log->sentinel_address;
		log->sentinel = ids[0];
		log->sentinel_address = pf_hotspot_method_address(&agent->vm, ids[0]);
		if (has_moved)
			pf_agent_check_methods(agent);
		pf_agent_unlock(agent);
	}
	release(agent, ids);
}

/* The reference to the class ends with the event that this is called in. */
void pf_agent_log_method(struct pf_agent *agent, jmethodID id)
{
	jclass class = NULL;
	struct pf_agent_log *log = pf_agent_lock(agent);
	if (!log)
		return;
	/* Only a move tells since when a new version may have had its address. */
	uint64_t number = pf_map_get(&log->numbers, (uintptr_t)id);
	if (number)
		check_method(agent, number - 1);
	pf_agent_unlock(agent);
	if ((*agent->jvmti)->GetMethodDeclaringClass(agent->jvmti, id, &class))
		class = NULL;
	log_methods(agent, class, &id, 1, false);
}
