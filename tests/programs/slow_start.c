/* A JVMTI agent that holds its JVM up when that takes an attach already, but has not started. */
#include <jvmti.h>
#include <unistd.h>

static void JNICALL hold_up(jvmtiEnv *jvmti, JNIEnv *jni)
{
	(void)jvmti, (void)jni;
	sleep(3);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *options, void *reserved)
{
	const jvmtiEventCallbacks callbacks = { .VMStart = hold_up };
	jvmtiEnv *jvmti;
	(void)options, (void)reserved;
	return (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) ||
	       (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)) ||
	       (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL);
}
