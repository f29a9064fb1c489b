#include "agent/watcher.h"

#include "agent/redefinitions.h"
#include "agent/threads.h"

#include <errno.h>

#define NS_PER_MS 1000000
#define MIN_PAUSE_MS 20
/* A method that has moved has no name until the move is seen. */
#define HURRIED_PAUSE_MS 1
/* With thousands of threads it looks less often, and takes no more than this part of a CPU. */
#define PAUSE_PER_WORK 250

struct watcher {
	struct pf_agent *agent;
	uint64_t generation;
	struct pf_agent_poll poll;
};

/* False if the watcher is to end. */
static bool pause_for(const struct watcher *watcher, jlong ms)
{
	struct pf_agent *agent = watcher->agent;
	if ((*agent->jvmti)->RawMonitorEnter(agent->jvmti, agent->monitor))
		return false;
	if (watcher->generation == agent->generation && !agent->is_woken)
		(*agent->jvmti)->RawMonitorWait(agent->jvmti, agent->monitor, ms);
	agent->is_woken = false;
	bool goes_on = watcher->generation == agent->generation;
	(*agent->jvmti)->RawMonitorExit(agent->jvmti, agent->monitor);
	return goes_on && pf_agent_is_logging(agent);
}

static void JNICALL watch(jvmtiEnv *jvmti, JNIEnv *jni, void *context)
{
	PF_AUTO_FREE struct watcher *watcher = context;
	struct pf_agent *agent = watcher->agent;
	uint64_t pause = MIN_PAUSE_MS, ticked = pf_clock_now(), last_cost = 0;
	bool is_hurried = false;
	(void)jvmti;
	while (pause_for(watcher, is_hurried ? HURRIED_PAUSE_MS : (jlong)pause)) {
		uint64_t start = pf_clock_read(CLOCK_THREAD_CPUTIME_ID);
		is_hurried = pf_agent_check_moves(agent, jni, false);
		if (is_hurried && (pf_clock_now() - watcher->poll.time) / NS_PER_MS < pause)
			continue;
		pf_agent_poll_threads(agent, jni, &watcher->poll);
		/* One slow poll, as after a page fault, is no reason to look away for long. */
		uint64_t cost = pf_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
		pause = pf_min(cost, last_cost) * PAUSE_PER_WORK / NS_PER_MS;
		last_cost = cost;
		pause = pf_min(pf_max(pause, MIN_PAUSE_MS), PF_JVM_TICK_MS);
		if ((watcher->poll.time - ticked) / NS_PER_MS + pause > PF_JVM_TICK_MS &&
		    pf_agent_lock(agent)) {
			ticked = watcher->poll.time;
			pf_agent_tick(agent);
			pf_agent_unlock(agent);
		}
	}
	if (!pf_agent_is_logging(agent))
		pf_agent_check_moves(agent, jni, true);
	pf_agent_poll_deinit(&watcher->poll, jni);
}

/* It goes in the JVM's own group of threads. NULL on failure, perhaps with an exception. */
static jthread make_thread(const struct pf_agent *agent, JNIEnv *jni)
{
	jthreadGroup *groups = NULL;
	jint count = 0;
	if ((*agent->jvmti)->GetTopThreadGroups(agent->jvmti, &count, &groups))
		return NULL;
	jthreadGroup group = count ? groups[0] : NULL;
	pf_agent_release(agent, groups);
	jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
	jmethodID make =
		class ? (*jni)->GetMethodID(jni, class, "<init>",
					    "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V") :
			NULL;
	jstring name = make ? (*jni)->NewStringUTF(jni, "perfflame") : NULL;
	return name ? (*jni)->NewObject(jni, class, make, group, name) : NULL;
}

static bool run_thread(struct pf_agent *agent, JNIEnv *jni, struct watcher *watcher)
{
	jvmtiEnv *jvmti = agent->jvmti;
	if (!agent->monitor && (*jvmti)->CreateRawMonitor(jvmti, "perfflame", &agent->monitor))
		return false;
	jthread thread = make_thread(agent, jni);
	(*jni)->ExceptionClear(jni);
	*watcher = (struct watcher){ agent, agent->generation };
	/* The first names are logged here, so that they are there when a recording begins. */
	pf_agent_poll_threads(agent, jni, &watcher->poll);
	if (thread &&
	    !(*jvmti)->RunAgentThread(jvmti, thread, watch, watcher, JVMTI_THREAD_NORM_PRIORITY))
		return true;
	pf_agent_poll_deinit(&watcher->poll, jni);
	return false;
}

void pf_agent_start_watcher(struct pf_agent *agent, JNIEnv *jni)
{
	struct watcher *watcher = malloc(sizeof(*watcher));
	if (watcher && run_thread(agent, jni, watcher))
		return;
	free(watcher);
	if (pf_agent_lock(agent)) {
		pf_agent_fail(agent, EAGAIN);
		pf_agent_unlock(agent);
	}
}

static void signal_watcher(struct pf_agent *agent, bool is_stop)
{
	if (!agent->monitor || (*agent->jvmti)->RawMonitorEnter(agent->jvmti, agent->monitor))
		return;
	agent->generation += is_stop;
	agent->is_woken = !is_stop;
	(*agent->jvmti)->RawMonitorNotifyAll(agent->jvmti, agent->monitor);
	(*agent->jvmti)->RawMonitorExit(agent->jvmti, agent->monitor);
}

void pf_agent_wake_watcher(struct pf_agent *agent)
{
	signal_watcher(agent, false);
}

void pf_agent_stop_watcher(struct pf_agent *agent)
{
	signal_watcher(agent, true);
}
