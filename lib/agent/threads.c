#include "agent/threads.h"

#include "agent/metadata.h"

#include <errno.h>

/* What the log says of a thread that is alive. */
struct named_thread {
	uint64_t told_at;   /* When an event last gave its name. */
	uint64_t polled_at; /* When a poll last found a new one. */
	bool is_restless;
	char name[];
};

/* The private fields of java.lang.Thread. Either may be NULL. */
struct thread_fields {
	jfieldID address, name;
};

static struct thread_fields find_fields(JNIEnv *jni, jthread thread)
{
	struct thread_fields fields = { 0 };
	/* A subclass may have fields of these names, and FindClass() might call a class loader. */
	jclass class = (*jni)->GetObjectClass(jni, thread);
	for (jclass base = (*jni)->GetSuperclass(jni, class), next; base; base = next) {
		next = (*jni)->GetSuperclass(jni, base);
		(*jni)->DeleteLocalRef(jni, next ? class : base);
		class = next ? base : class;
	}
	fields.address = (*jni)->GetFieldID(jni, class, "eetop", "J");
	if (fields.address)
		fields.name = (*jni)->GetFieldID(jni, class, "name", "Ljava/lang/String;");
	(*jni)->ExceptionClear(jni);
	(*jni)->DeleteLocalRef(jni, class);
	return fields;
}

/* 0 if the thread is not running, or the JVM does not tell. */
static uint32_t find_tid(const struct pf_agent *agent, JNIEnv *jni, jthread thread, jfieldID field)
{
	jthread current = NULL;
	(*agent->jvmti)->GetCurrentThread(agent->jvmti, &current);
	bool is_current = (*jni)->IsSameObject(jni, current, thread);
	(*jni)->DeleteLocalRef(jni, current);
	if (is_current || !field)
		return is_current ? gettid() : 0;
	jlong address = (*jni)->GetLongField(jni, thread, field);
	uint32_t tid = address ? pf_vm_thread_id(&agent->vm, address) : 0;
	/* The field is cleared before the JavaThread is freed. */
	return (*jni)->GetLongField(jni, thread, field) == address ? tid : 0;
}

/* For pf_agent_release(), or NULL. */
static char *find_name(const struct pf_agent *agent, JNIEnv *jni, jthread thread)
{
	jvmtiThreadInfo info;
	if ((*agent->jvmti)->GetThreadInfo(agent->jvmti, thread, &info))
		return NULL;
	(*jni)->DeleteLocalRef(jni, info.thread_group);
	(*jni)->DeleteLocalRef(jni, info.context_class_loader);
	return info.name;
}

/* Needs the lock. The name has been in use for @age. NULL if the thread or the log has ended. */
static struct named_thread *write_name(struct pf_agent *agent, uint32_t tid, const char *name,
				       enum pf_jvm_thread_event event, uint64_t age)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	struct pf_map *threads = &agent->log->threads;
	struct named_thread *known = NULL;
	free(pf_map_get_pointer(threads, tid));
	pf_map_remove(threads, tid);
	if (event != PF_JVM_THREAD_ENDED) {
		known = calloc(1, sizeof(*known) + strlen(name) + 1);
		if (!known || !pf_map_set_pointer(threads, tid, known)) {
			free(known);
			pf_agent_fail(agent, ENOMEM);
			return NULL;
		}
		memcpy(known->name, name, strlen(name));
	}
	pf_agent_add(&fields, tid, event, age);
	pf_agent_add_text(&fields, name);
	return pf_agent_write(agent, PF_JVM_THREAD, &fields) ? known : NULL;
}

void pf_agent_log_thread(struct pf_agent *agent, JNIEnv *jni, jthread thread,
			 enum pf_jvm_thread_event event)
{
	if (!pf_agent_is_logging(agent))
		return;
	uint32_t tid = event != PF_JVM_THREAD_RENAMED ?
			       (uint32_t)gettid() :
			       find_tid(agent, jni, thread, find_fields(jni, thread).address);
	char *name = tid ? find_name(agent, jni, thread) : NULL;
	if (name && pf_agent_lock(agent)) {
		struct named_thread *known = write_name(agent, tid, name, event, 0);
		if (known)
			known->told_at = pf_clock_now();
		pf_agent_unlock(agent);
	}
	pf_agent_release(agent, name);
}

/*
 * Needs the lock. Logs the name that a poll at @now found, after one at @last. Returns false if the
 * next poll has to look at it again.
 */
static bool write_polled(struct pf_agent *agent, uint32_t tid, const char *name, uint64_t last,
			 uint64_t now)
{
	struct named_thread *known = pf_map_get_pointer(&agent->log->threads, tid);
	if (known && known->told_at >= now)
		return false;
	bool is_same = known && strcmp(known->name, name) == 0;
	if (is_same && !known->is_restless)
		return true;
	/* If it is renamed faster than polls can follow, no name is better than a neighbour's. */
	bool is_restless = !is_same && known && last && known->polled_at == last;
	uint64_t age = known && last ? now - last : 0;
	/* It most likely happened halfway, unless the poll came between setName() and its event. */
	if (!is_same && !is_restless)
		age = agent->hears_renames ? 0 : age / 2;
	known = write_name(agent, tid, name,
			   is_restless ? PF_JVM_THREAD_RESTLESS :
			   known       ? PF_JVM_THREAD_RENAMED :
					 PF_JVM_THREAD_FOUND,
			   age);
	if (known) {
		known->polled_at = is_same ? 0 : now;
		known->is_restless = is_restless;
	}
	return !is_restless;
}

static void poll_thread(struct pf_agent *agent, JNIEnv *jni, jthread thread,
			struct thread_fields fields, struct pf_agent_poll *last,
			struct pf_agent_poll *next)
{
	jlong address = (*jni)->GetLongField(jni, thread, fields.address);
	jobject string = (*jni)->GetObjectField(jni, thread, fields.name);
	jweak seen = pf_map_get_pointer(&last->names, address);
	if (seen && (*jni)->IsSameObject(jni, seen, string)) {
		pf_map_remove(&last->names, address);
	} else {
		uint32_t tid = find_tid(agent, jni, thread, fields.address);
		char *name = tid ? find_name(agent, jni, thread) : NULL;
		bool is_settled = true;
		if (name && pf_agent_lock(agent)) {
			is_settled = write_polled(agent, tid, name, last->time, next->time);
			pf_agent_unlock(agent);
		}
		pf_agent_release(agent, name);
		seen = is_settled && address ? (*jni)->NewWeakGlobalRef(jni, string) : NULL;
	}
	if (seen && !pf_map_set_pointer(&next->names, address, seen))
		(*jni)->DeleteWeakGlobalRef(jni, seen);
	(*jni)->DeleteLocalRef(jni, string);
}

void pf_agent_poll_threads(struct pf_agent *agent, JNIEnv *jni, struct pf_agent_poll *poll)
{
	struct pf_agent_poll next = { .time = pf_clock_now() };
	jthread *threads = NULL;
	jint count = 0;
	if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
		(*jni)->ExceptionClear(jni);
		return;
	}
	if ((*agent->jvmti)->GetAllThreads(agent->jvmti, &count, &threads) ||
	    (*jni)->EnsureLocalCapacity(jni, count + 16) != JNI_OK)
		count = 0;
	(*jni)->ExceptionClear(jni);
	struct thread_fields fields =
		count ? find_fields(jni, threads[0]) : (struct thread_fields){ 0 };
	for (jint i = 0; fields.name && i < count; i++)
		poll_thread(agent, jni, threads[i], fields, poll, &next);
	(*jni)->PopLocalFrame(jni, NULL);
	pf_agent_release(agent, threads);
	pf_agent_poll_deinit(poll, jni);
	*poll = next;
}

void pf_agent_poll_deinit(struct pf_agent_poll *poll, JNIEnv *jni)
{
	jweak name;
	for (size_t at = 0; (name = pf_map_next_pointer(&poll->names, &at));)
		(*jni)->DeleteWeakGlobalRef(jni, name);
	pf_map_deinit(&poll->names);
}
