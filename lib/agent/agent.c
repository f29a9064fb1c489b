/*
 * The JVMTI agent's entry points and events. It writes one log at a time, from start-up or from
 * an attach, until the JVM exits or another attach ends it. It never makes the JVM fail.
 */
#include "agent/code.h"
#include "agent/code_cache.h"
#include "agent/metadata.h"
#include "agent/methods.h"
#include "agent/options.h"
#include "agent/redefinitions.h"
#include "agent/threads.h"
#include "agent/watcher.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>

/* How long an attach waits for a JVM that is still starting. */
#define START_STEP_MS 10
#define START_STEPS 6000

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
/* The JVM's function behind Thread.setName(). */
static void (*set_native_name)(JNIEnv *jni, jthread thread, jstring name);
static atomic_bool is_hooked;

static const jvmtiEvent events[] = {
	JVMTI_EVENT_VM_DEATH,
	JVMTI_EVENT_THREAD_START,
	JVMTI_EVENT_THREAD_END,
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
	if (!agent.has_addresses || !pf_vm_may_redefine(&agent.vm) || is_hooked)
		return;
	is_hooked = true;
	(*agent.jvmti)->AddCapabilities(agent.jvmti, &wanted);
	set_event(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_ENABLE);
}

static void log_machine(void)
{
	const struct pf_vm_layout *vm = &agent.vm;
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	struct pf_vm_range cache = pf_vm_code_range(vm);
	uint64_t anchor = vm->members[PF_VM_WRAPPER_ANCHOR].offset;
	bool frame_pointers = pf_vm_flag(vm, "PreserveFramePointer").value;
	pf_agent_add(&fields,
		     (vm->is_known ? PF_JVM_KNOWN : 0) |
			     (frame_pointers ? PF_JVM_FRAME_POINTERS : 0) |
			     (agent.non_safepoints.value ? PF_JVM_NON_SAFEPOINTS : 0) |
			     (agent.has_addresses ? PF_JVM_ADDRESSES : 0),
		     cache.low, cache.high, pf_vm_get(vm, 0, PF_VM_CALL_RETURN), vm->sender_sp_slot,
		     vm->method_slot, vm->bytecode_slot, vm->wrapper_slot,
		     anchor + vm->members[PF_VM_ANCHOR_SP].offset,
		     anchor + vm->members[PF_VM_ANCHOR_PC].offset,
		     anchor + vm->members[PF_VM_ANCHOR_FP].offset);
	if (!pf_agent_lock(&agent))
		return;
	pf_agent_write(&agent, PF_JVM_MACHINE, &fields);
	pf_agent_unlock(&agent);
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
	if (!agent.has_addresses)
		pf_agent_probe_methods(&agent, jni);
	if (agent.vm.is_known && !agent.has_addresses)
		pf_agent_say("cannot locate this JVM's methods: interpreted frames get no names");
	agent.non_safepoints = pf_vm_flag(&agent.vm, "DebugNonSafepoints");
	log_machine();
	if (!pf_agent_is_logging(&agent))
		return;
	set_events(JVMTI_ENABLE);
	is_hooked = false;
	hook_redefinitions();
	pf_agent_start_watcher(&agent, jni);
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
static void end_logging(JNIEnv *jni, bool is_exit)
{
	pf_agent_stop_watcher(&agent);
	scan_code(false);
	stop_listening();
	pf_agent_check_moves(&agent, jni, true);
	pf_agent_close(&agent, is_exit);
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jvmti, (void)thread;
	set_event(JVMTI_EVENT_NATIVE_METHOD_BIND, JVMTI_DISABLE);
	begin_logging(jni);
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jvmti;
	end_logging(jni, true);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jvmti;
	pf_agent_log_thread(&agent, jni, thread, PF_JVM_THREAD_STARTED);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jvmti;
	pf_agent_log_thread(&agent, jni, thread, PF_JVM_THREAD_ENDED);
}

static void JNICALL on_set_name(JNIEnv *jni, jthread thread, jstring name)
{
	set_native_name(jni, thread, name);
	if (!(*jni)->ExceptionCheck(jni))
		pf_agent_log_thread(&agent, jni, thread, PF_JVM_THREAD_RENAMED);
}

static void JNICALL on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
			    void *address, void **new_address)
{
	(void)jvmti, (void)jni, (void)thread, (void)method;
	if (!address || address != (void *)set_native_name)
		return;
	*new_address = (void *)on_set_name;
	agent.hears_renames = true;
}

static void JNICALL on_class(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	(void)jvmti, (void)thread;
	hook_redefinitions();
	pf_agent_log_class(&agent, class, true);
	if (pf_agent_resume_expecting(&agent, jni, class))
		pf_agent_wake_watcher(&agent);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
				  const char *name, jobject domain, jint len,
				  const unsigned char *bytes, jint *new_len,
				  unsigned char **new_bytes)
{
	(void)jvmti, (void)loader, (void)name, (void)domain;
	(void)len, (void)bytes, (void)new_len, (void)new_bytes;
	if (!redefined)
		return;
	pf_agent_expect_moves(&agent, jni, redefined);
	pf_agent_wake_watcher(&agent);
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

static void study_jvm(const struct pf_agent_options *options)
{
	const char *missing = "itself";
	Dl_info info;
	jint version = 0;
	(*agent.jvmti)->GetVersionNumber(agent.jvmti, &version);
	/* JVMTI has had the JDK's version since 9. */
	version = pf_max((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR, 8);
	void *libjvm = dladdr((void *)(*agent.jvmti)->Allocate, &info) ?
			       dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) :
			       NULL;
	if (libjvm) {
		*(void **)&set_native_name = dlsym(libjvm, "JVM_SetNativeThreadName");
		missing = options->names ? NULL : pf_vm_layout_init(&agent.vm, libjvm, version);
		dlclose(libjvm);
	}
	if (missing)
		pf_agent_say("this JVM does not describe %s, so only names are logged: "
			     "record with frame pointers",
			     missing);
}

/* A JVM takes an attach a little before it has started, and has no JVMTI to give until then. */
static jvmtiEnv *await_jvmti(JavaVM *jvm)
{
	jvmtiEnv *jvmti = NULL;
	for (int step = 0; step < START_STEPS; step++) {
		if ((*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_EDETACHED)
			break;
		poll(NULL, 0, START_STEP_MS);
	}
	return jvmti;
}

static bool join_jvm(JavaVM *jvm, const struct pf_agent_options *options)
{
	const jvmtiCapabilities wanted = { .can_generate_compiled_method_load_events = 1,
					   .can_get_source_file_name = 1,
					   .can_get_line_numbers = 1 };
	const jvmtiEventCallbacks callbacks = { .VMInit = on_init,
						.VMDeath = on_death,
						.ThreadStart = on_thread_start,
						.ThreadEnd = on_thread_end,
						.NativeMethodBind = on_bind,
						.ClassPrepare = on_class,
						.ClassFileLoadHook = on_class_file,
						.CompiledMethodLoad = on_load,
						.CompiledMethodUnload = on_unload,
						.DynamicCodeGenerated = on_stub };
	jvmtiEnv *jvmti = await_jvmti(jvm);
	if (!jvmti || (*jvmti)->AddCapabilities(jvmti, &wanted) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks))) {
		pf_agent_say("this JVM does not report compiled code; it goes on without a log");
		return false;
	}
	agent.jvmti = jvmti;
	study_jvm(options);
	return true;
}

/* Any result but JNI_OK would end the JVM. When the agent is named twice, the later one holds. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *text, void *reserved)
{
	struct pf_agent_options options;
	const jvmtiCapabilities wanted = { .can_generate_native_method_bind_events = 1 };
	(void)reserved;
	if (!pf_agent_parse_options(text, &options) || options.stop ||
	    (!agent.jvmti && !join_jvm(jvm, &options)) ||
	    !pf_agent_open(&agent, options.dir, options.map, false))
		return JNI_OK;
	set_event(JVMTI_EVENT_VM_INIT, JVMTI_ENABLE);
	(*agent.jvmti)->AddCapabilities(agent.jvmti, &wanted);
	set_event(JVMTI_EVENT_NATIVE_METHOD_BIND, JVMTI_ENABLE);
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
		end_logging(jni, false);
	if (options.stop)
		return JNI_OK;
	if ((!agent.jvmti && !join_jvm(jvm, &options)) ||
	    !pf_agent_open(&agent, options.dir, options.map, true))
		return JNI_ERR;
	begin_logging(jni);
	return pf_agent_is_logging(&agent) ? JNI_OK : JNI_ERR;
}
