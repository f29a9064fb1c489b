#include "agent/redefinitions.h"

#include "agent/methods.h"

/* A redefinition most often follows its event within this time, and has failed after the next. */
#define USUAL_NS PF_NS_PER_S
#define LONGEST_NS (60 * PF_NS_PER_S)

/* Logs where a method has been from some time after @since, if that is news. */
static void log_move(struct pf_agent *agent, struct pf_vm_method place, uint64_t since)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	uint64_t number = pf_map_get(&agent->log->numbers, (uintptr_t)place.id);
	struct pf_agent_method *method = number ? &agent->log->methods.items[number - 1] : NULL;
	if (!method || method->address == place.address)
		return;
	method->address = place.address;
	method->is_current = false;
	pf_agent_add(&fields, since, number);
	pf_agent_add_place(&fields, place);
	pf_agent_write(agent, PF_JVM_MOVE, &fields);
}

static bool has_happened(const struct pf_agent *agent, const struct pf_agent_redefinition *expected)
{
	return expected->version &&
	       pf_vm_class_version(&agent->vm, expected->class) != expected->version;
}

/* Needs the lock. */
static void log_moves(struct pf_agent *agent)
{
	uint64_t now = pf_clock_now();
	for (size_t i = 0; i < agent->redefinitions.len; i++) {
		struct pf_agent_redefinition *expected = &agent->redefinitions.items[i];
		struct pf_vm_methods places = { 0 };
		if (has_happened(agent, expected)) {
			expected->version = 0;
			pf_vm_list_methods(&agent->vm, expected->class, &places);
		}
		for (size_t j = 0; agent->log && j < places.len; j++)
			log_move(agent, places.items[j], expected->unchanged_at);
		free(places.items);
		expected->unchanged_at = now;
	}
}

/* Many classes may be redefined at once, so the last one tells whether it is time to look. */
void pf_agent_notice_moves(struct pf_agent *agent)
{
	if (!pf_agent_lock(agent))
		return;
	size_t count = agent->redefinitions.len;
	if (count && has_happened(agent, &agent->redefinitions.items[count - 1]))
		log_moves(agent);
	pf_agent_unlock(agent);
}

/* False if @class is not prepared. */
static bool watch_class(struct pf_agent *agent, JNIEnv *jni, jclass class)
{
	struct pf_vm_methods places = { 0 };
	struct pf_agent_redefinition expected = { 0 };
	jmethodID *ids = NULL;
	jint count = 0;
	if ((*agent->jvmti)->GetClassMethods(agent->jvmti, class, &count, &ids))
		return false;
	if (count)
		expected.class = pf_agent_find_class(agent, class, ids[0], &places);
	pf_agent_release(agent, ids);
	free(places.items);
	if (!expected.class || !(expected.reference = (*jni)->NewGlobalRef(jni, class)))
		return true;
	expected.version = pf_vm_class_version(&agent->vm, expected.class);
	expected.unchanged_at = expected.announced_at = pf_clock_now();
	pthread_mutex_lock(&agent->lock);
	bool is_kept = agent->log && pf_array_push(&agent->redefinitions, expected);
	pf_agent_unlock(agent);
	if (!is_kept)
		(*jni)->DeleteGlobalRef(jni, expected.reference);
	return true;
}

/* Puts the signature of @class on the list of unprepared ones, or off it. Tells if it was on. */
static bool set_unprepared(struct pf_agent *agent, jclass class, bool is_unprepared)
{
	char *signature = NULL;
	size_t at = 0;
	if ((*agent->jvmti)->GetClassSignature(agent->jvmti, class, &signature, NULL))
		return false;
	pthread_mutex_lock(&agent->lock);
	while (at < agent->unprepared.len && strcmp(agent->unprepared.items[at], signature) != 0)
		at++;
	bool was_listed = at < agent->unprepared.len;
	char *listed = was_listed ? agent->unprepared.items[at] : NULL;
	if (was_listed)
		agent->unprepared.items[at] = agent->unprepared.items[--agent->unprepared.len];
	bool is_kept = is_unprepared && pf_array_push(&agent->unprepared, signature);
	pf_agent_unlock(agent);
	pf_agent_release(agent, listed);
	pf_agent_release(agent, is_kept ? NULL : signature);
	return was_listed;
}

void pf_agent_expect_moves(struct pf_agent *agent, JNIEnv *jni, jclass class)
{
	/* The last redefinition has to be in the log before the next can free its methods. */
	pf_agent_notice_moves(agent);
	/* It is listed first, as another thread may prepare it at any moment. */
	set_unprepared(agent, class, true);
	if (watch_class(agent, jni, class))
		set_unprepared(agent, class, false);
}

bool pf_agent_resume_expecting(struct pf_agent *agent, JNIEnv *jni, jclass class)
{
	pthread_mutex_lock(&agent->lock);
	bool is_any_listed = agent->unprepared.len;
	pf_agent_unlock(agent);
	return is_any_listed && set_unprepared(agent, class, false) &&
	       watch_class(agent, jni, class);
}

bool pf_agent_check_moves(struct pf_agent *agent, JNIEnv *jni, bool is_last)
{
	PF_ARRAY(jobject) done = { 0 };
	size_t kept = 0;
	bool is_imminent = false;
	pthread_mutex_lock(&agent->lock);
	log_moves(agent);
	for (size_t i = 0; i < agent->redefinitions.len; i++) {
		struct pf_agent_redefinition expected = agent->redefinitions.items[i];
		uint64_t age = expected.unchanged_at - expected.announced_at;
		bool is_over = is_last || !expected.version || age > LONGEST_NS;
		is_imminent |= !is_over && age < USUAL_NS;
		if (!is_over || !pf_array_push(&done, expected.reference))
			agent->redefinitions.items[kept++] = expected;
	}
	agent->redefinitions.len = kept;
	pf_agent_unlock(agent);
	for (size_t i = 0; i < done.len; i++)
		(*jni)->DeleteGlobalRef(jni, done.items[i]);
	free(done.items);
	return is_imminent;
}
