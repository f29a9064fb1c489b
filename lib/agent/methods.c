#include "agent/methods.h"

#define MAX_TRIES 4

/* A class record, made without the lock and numbered with it. */
struct description {
	struct pf_buf fields;
	PF_ARRAY(struct pf_agent_method) methods;
	char *signature;
	bool for_map;
};

uintptr_t pf_agent_find_class(const struct pf_agent *agent, jclass class, jmethodID witness,
			      struct pf_vm_methods *ret)
{
	for (int tries = 0; agent->vm.is_known && class && tries < MAX_TRIES; tries++) {
		jint status;
		uintptr_t address = pf_vm_find_class(&agent->vm, class, witness, ret);
		if (address)
			return address;
		/* This waits for the collector, and brings the reference up to date. */
		(*agent->jvmti)->GetClassStatus(agent->jvmti, class, &status);
	}
	return 0;
}

void pf_agent_probe_methods(struct pf_agent *agent, JNIEnv *jni)
{
	struct pf_vm_methods methods = { 0 };
	jclass object = (*jni)->FindClass(jni, "java/lang/Object");
	jmethodID id = object ? (*jni)->GetMethodID(jni, object, "hashCode", "()I") : NULL;
	(*jni)->ExceptionClear(jni);
	agent->has_addresses =
		pf_agent_find_class(agent, object, id, &methods) &&
		pf_vm_method_is_called(&agent->vm, pf_vm_find_method(&methods, id), "hashCode");
	free(methods.items);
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
	pf_agent_release(agent, lines);
	pf_agent_add_part(fields, &part);
}

void pf_agent_add_place(struct pf_buf *fields, struct pf_vm_method place)
{
	pf_agent_add(fields, place.address, place.bytecodes ^ place.address, place.size);
}

/* A method that the JVM cannot name gets an empty name, so that it is asked about only once. */
static void describe_method(const struct pf_agent *agent, jmethodID id, struct pf_vm_method place,
			    struct description *class)
{
	char *name = NULL, *descriptor = NULL;
	(*agent->jvmti)->GetMethodName(agent->jvmti, id, &name, &descriptor, NULL);
	pf_agent_add_text(&class->fields, name);
	pf_agent_add_text(&class->fields, descriptor);
	pf_agent_add_place(&class->fields, place);
	add_lines(agent, id, &class->fields);

	struct pf_agent_method method = { place.address, .is_current = true };
	if (class->for_map && class->signature && name)
		method.map_name = pf_string_format("%s::%s", class->signature, name);
	if (!pf_array_push(&class->methods, method)) {
		free(method.map_name);
		class->fields.failed = true;
	}
	pf_agent_release(agent, name);
	pf_agent_release(agent, descriptor);
}

static bool number_methods(struct pf_agent_log *log, struct description *class,
			   const jmethodID *ids)
{
	if (!pf_array_reserve(&log->methods, log->methods.len + class->methods.len))
		return false;
	for (size_t i = 0; i < class->methods.len; i++) {
		log->methods.items[log->methods.len++] = class->methods.items[i];
		class->methods.items[i].map_name = NULL;
		if (!pf_map_set(&log->numbers, (uintptr_t)ids[i], log->methods.len))
			return false;
	}
	return true;
}

/* @class may be NULL. A reference to it keeps its methods in memory. */
static void log_methods(struct pf_agent *agent, jclass class, const jmethodID *ids, jint count,
			bool is_new)
{
	struct description description = { 0 };
	struct pf_vm_methods places = { 0 };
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
	if (agent->has_addresses)
		pf_agent_find_class(agent, class, ids[0], &places);
	for (jint i = 0; i < count; i++)
		describe_method(agent, ids[i], pf_vm_find_method(&places, ids[i]), &description);
	free(places.items);
	pf_agent_add(&description.fields, is_new);
	pf_agent_release(agent, description.signature);
	pf_agent_release(agent, file);

	log = pf_agent_lock(agent);
	if (log) {
		description.fields.failed |= !number_methods(log, &description, ids);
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
	pf_agent_release(agent, ids);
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
	pf_agent_release(agent, classes);
}

/* The reference to the class ends with the event that this is called in. */
void pf_agent_log_method(struct pf_agent *agent, jmethodID id)
{
	jclass class = NULL;
	if ((*agent->jvmti)->GetMethodDeclaringClass(agent->jvmti, id, &class))
		class = NULL;
	log_methods(agent, class, &id, 1, false);
}

uint64_t pf_agent_method_number(const struct pf_agent *agent, jmethodID id)
{
	uint64_t number = pf_map_get(&agent->log->numbers, (uintptr_t)id);
	return number && agent->log->methods.items[number - 1].is_current ? number : 0;
}
