/*
 * The JVMTI agent's entry points and events. It writes one log at a time, from start-up or from
 * an attach, until the JVM exits or another attach ends it. It never makes the JVM fail.
 */
#include "agent/agent.h"

#include <signal.h>
#include <stdatomic.h>

/* How often methods are checked for redefinition. */
#define WATCH_MS 100
/* HotSpot's interpreter keeps these so many words below the slot that it calls last_sp. */
#define METHOD_BELOW_LAST_SP 1
#define BYTECODE_BELOW_LAST_SP 6

struct found_stub {
	char *name;
	uintptr_t start;
	size_t size;
};

/* A request for the events of code that already exists. They come on the thread that asks. */
struct scan {
	bool is_first;
	PF_ARRAY(struct found_stub) stubs;
};

/* JVMTI gives callbacks no context, and a process has one JVM. */
static struct pf_agent agent = { .lock = PTHREAD_MUTEX_INITIALIZER };
static __thread struct scan *scan;
/* Guarded by the agent's lock. */
static bool is_watching;
static atomic_bool is_hooked;

static const jvmtiEvent events[] = {
	JVMTI_EVENT_VM_DEATH,
	JVMTI_EVENT_CLASS_PREPARE,
	JVMTI_EVENT_COMPILED_METHOD_LOAD,
	JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
	JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
};

static void set_event(jvmtiEvent event, jvmtiEventMode mode)
{
	(*agent.jvmti)->SetEventNotificationMode(agent.jvmti, mode, event, NULL);
}

static void set_events(jvmtiEventMode mode)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(events); i++)
		set_event(events[i], mode);
}

/* This event slows the loading of classes, so it is asked for only once they can be redefined. */
static void hook_redefinitions(void)
{
	const jvmtiCapabilities wanted = { .can_retransform_classes = 1 };
	if (!pf_hotspot_may_redefine(&agent.vm) || atomic_exchange(&is_hooked, true))
		return;
	(*agent.jvmti)->AddCapabilities(agent.jvmti, &wanted);
	set_event(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_ENABLE);
}

/* Runs for as long as there is a log. It is no Java thread, so it never calls the JVM. */
static void *watch(void *unused)
{
	const struct timespec pause = { .tv_nsec = WATCH_MS * 1000000L };
	pthread_setname_np(pthread_self(), "perfflame");
	bool goes_on = true;
	for (unsigned int round = 1; goes_on; round++) {
		nanosleep(&pause, NULL);
		pthread_mutex_lock(&agent.lock);
		goes_on = agent.log && pf_agent_check_methods(&agent) &&
			  (round % (PF_JVM_TICK_MS / WATCH_MS) || pf_agent_tick(&agent));
		is_watching = goes_on;
		pf_agent_unlock(&agent);
	}
	return unused;
}

/* Needs the lock. The thread takes none of the JVM's signals. */
static void start_watching(void)
{
	pthread_t thread;
	sigset_t all, before;
	if (is_watching)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&thread, NULL, watch, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	is_watching = !error;
	if (error)
		pf_agent_fail(&agent, error);
	else
		pthread_detach(thread);
}

static void log_machine(void)
{
	const struct pf_hotspot *vm = &agent.vm;
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	uint64_t anchor = vm->members[PF_VM_WRAPPER_ANCHOR].offset;
	bool frame_pointers = pf_hotspot_flag(vm, "PreserveFramePointer").value;
	pf_agent_add(&fields,
		     (vm->known ? PF_JVM_KNOWN : 0) | (frame_pointers ? PF_JVM_FRAME_POINTERS : 0) |
			     (agent.non_safepoints.value ? PF_JVM_NON_SAFEPOINTS : 0) |
			     (vm->has_addresses ? PF_JVM_ADDRESSES : 0),
		     pf_hotspot_static(vm, PF_VM_CODE_LOW), pf_hotspot_static(vm, PF_VM_CODE_HIGH),
		     pf_hotspot_static(vm, PF_VM_CALL_RETURN), -vm->sender_sp_slot,
		     METHOD_BELOW_LAST_SP - vm->last_sp_slot,
		     BYTECODE_BELOW_LAST_SP - vm->last_sp_slot, -vm->wrapper_slot,
		     anchor + vm->members[PF_VM_ANCHOR_SP].offset,
		     anchor + vm->members[PF_VM_ANCHOR_PC].offset,
		     anchor + vm->members[PF_VM_ANCHOR_FP].offset);
	if (!pf_agent_lock(&agent))
		return;
	if (pf_agent_write(&agent, PF_JVM_MACHINE, &fields))
		start_watching();
	pf_agent_unlock(&agent);
}

static void probe_methods(JNIEnv *jni)
{
	jclass object = (*jni)->FindClass(jni, "java/lang/Object");
	jmethodID id = object ? (*jni)->GetMethodID(jni, object, "hashCode", "()I") : NULL;
	(*jni)->ExceptionClear(jni);
	pf_hotspot_probe_methods(&agent.vm, id, "hashCode");
	if (agent.vm.known && !agent.vm.has_addresses)
		pf_agent_say("cannot locate this JVM's methods: interpreted frames get no names");
}

static int compare_sizes(const void *a, const void *b)
{
	return PF_COMPARE(((const struct found_stub *)b)->size,
			  ((const struct found_stub *)a)->size);
}

static void scan_code(bool is_first)
{
	struct scan found = { .is_first = is_first };
	if (!pf_agent_is_logging(&agent))
		return;
	scan = &found;
	if (is_first)
		(*agent.jvmti)->GenerateEvents(agent.jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	/* Stubs lie within larger ones. For a reader the later record wins. */
	pf_array_sort(&found.stubs, compare_sizes);
	for (size_t i = 0; i < found.stubs.len; i++) {
		const struct found_stub *stub = &found.stubs.items[i];
		pf_agent_log_stub(&agent, stub->name, stub->start, stub->size, PF_JVM_FOUND);
		free(stub->name);
	}
	free(found.stubs.items);
	if (is_first)
		pf_agent_log_codelets(&agent);
	(*agent.jvmti)->GenerateEvents(agent.jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	scan = NULL;
}

/* Listens first and then logs what exists, so that nothing falls between the two. */
static void begin_logging(JNIEnv *jni)
{
	if (!agent.vm.has_addresses)
		probe_methods(jni);
	agent.non_safepoints = pf_hotspot_flag(&agent.vm, "DebugNonSafepoints");
	log_machine();
	if (!pf_agent_is_logging(&agent))
		return;
	set_events(JVMTI_ENABLE);
	is_hooked = false;
	hook_redefinitions();
	pf_agent_log_loaded_classes(&agent, jni);
	scan_code(true);
}

static void stop_listening(void)
{
	is_hooked = true;
	set_events(JVMTI_DISABLE);
	set_event(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_DISABLE);
}

/* Load events wait in a queue, so the newest code is known only to a scan. */
static void end_logging(bool is_exit)
{
	scan_code(false);
	stop_listening();
	pf_agent_close(&agent, is_exit);
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jvmti, (void)thread;
	begin_logging(jni);
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jvmti, (void)jni;
	end_logging(true);
}

static void JNICALL on_class(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	(void)jvmti, (void)jni, (void)thread;
	hook_redefinitions();
	pf_agent_log_class(&agent, class, true);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
				  const char *name, jobject domain, jint len,
				  const unsigned char *bytes, jint *new_len,
				  unsigned char **new_bytes)
{
	(void)jvmti, (void)jni, (void)loader, (void)name, (void)domain;
	(void)len, (void)bytes, (void)new_len, (void)new_bytes;
	if (redefined)
		pf_agent_expect_move(&agent, redefined);
}

static void JNICALL on_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *start,
			    jint map_length, const jvmtiAddrLocationMap *map, const void *info)
{
	(void)jvmti, (void)map_length, (void)map;
	const struct pf_agent_load load = {
		method, (uintptr_t)start,	   size,
		info,	.was_found = scan != NULL, .is_old = scan && scan->is_first
	};
	if (method && size > 0)
		pf_agent_log_compiled(&agent, &load);
}

static void JNICALL on_unload(jvmtiEnv *jvmti, jmethodID method, const void *start)
{
	(void)jvmti;
	pf_agent_log_unload(&agent, method, (uintptr_t)start);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	(void)jvmti;
	if (!name || size <= 0)
		return;
	struct found_stub stub = { scan ? strdup(name) : NULL, (uintptr_t)start, size };
	if (stub.name && pf_array_push(&scan->stubs, stub))
		return;
	free(stub.name);
	pf_agent_log_stub(&agent, name, stub.start, stub.size, 0);
}

static bool join_jvm(JavaVM *jvm, const struct pf_agent_options *options)
{
	const jvmtiCapabilities wanted = { .can_generate_compiled_method_load_events = 1,
					   .can_get_source_file_name = 1,
					   .can_get_line_numbers = 1 };
	const jvmtiEventCallbacks callbacks = { .VMInit = on_init,
						.VMDeath = on_death,
						.ClassPrepare = on_class,
						.ClassFileLoadHook = on_class_file,
						.CompiledMethodLoad = on_load,
						.CompiledMethodUnload = on_unload,
						.DynamicCodeGenerated = on_stub };
	jvmtiEnv *jvmti = NULL;
	if ((*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK ||
	    (*jvmti)->AddCapabilities(jvmti, &wanted) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks))) {
		pf_agent_say("this JVM does not report compiled code; it goes on without a log");
		return false;
	}
	agent.jvmti = jvmti;
	const char *missing = options->names ?
				      NULL :
				      pf_hotspot_init(&agent.vm, (const void *)(*jvmti)->Allocate);
	if (missing)
		pf_agent_say("this JVM does not describe %s, so only names are logged: "
			     "record with frame pointers",
			     missing);
	return true;
}

/* Any result but JNI_OK would end the JVM. When the agent is named twice, the later one holds. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *text, void *reserved)
{
	struct pf_agent_options options;
	(void)reserved;
	if (pf_agent_parse_options(text, &options) && !options.stop &&
	    (agent.jvmti || join_jvm(jvm, &options)) && pf_agent_open(&agent, &options, false))
		set_event(JVMTI_EVENT_VM_INIT, JVMTI_ENABLE);
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *jvm, char *text, void *reserved)
{
	struct pf_agent_options options;
	JNIEnv *jni = NULL;
	(void)reserved;
	if (!pf_agent_parse_options(text, &options) ||
	    (*jvm)->GetEnv(jvm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
		return JNI_ERR;
	if (agent.jvmti)
		end_logging(false);
	if (options.stop)
		return JNI_OK;
	if ((!agent.jvmti && !join_jvm(jvm, &options)) || !pf_agent_open(&agent, &options, true))
		return JNI_ERR;
	begin_logging(jni);
	return pf_agent_is_logging(&agent) ? JNI_OK : JNI_ERR;
}
