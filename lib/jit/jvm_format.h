/*
 * The numbers of the JVM log, shared by the agent that writes it and the code that reads it.
 * docs/java-internals.md gives each record's fields. Logs outlive releases, so nothing here ever
 * changes its meaning: new facts go into new records, new flags, or fields at a record's end.
 */
#pragma once

/* A log is this, a byte of version, and records: a varint type, a varint length, the fields. */
#define PF_JVM_MAGIC "PFJVMLOG"
#define PF_JVM_MAGIC_LEN 8
/* Goes up only when an older reader would misread the log. */
#define PF_JVM_VERSION 1

/* The file is called PREFIX, the pid that the JVM sees, SUFFIX. */
#define PF_JVM_LOG_PREFIX "perfflame-"
#define PF_JVM_LOG_SUFFIX ".jvm"

enum pf_jvm_record {
	PF_JVM_START = 1,
	PF_JVM_MACHINE = 2,
	PF_JVM_CLASS = 3,
	PF_JVM_MOVE = 4,
	PF_JVM_COMPILED = 5,
	PF_JVM_STUB = 6,
	PF_JVM_UNLOAD = 7,
	PF_JVM_TICK = 8,
	PF_JVM_END = 9,
	PF_JVM_THREAD = 10,
	PF_JVM_OUTER_TID = 11,
};

/* Of a thread record. */
enum pf_jvm_thread_event {
	PF_JVM_THREAD_FOUND = 0, /* It was running before the agent saw it. */
	PF_JVM_THREAD_STARTED = 1,
	PF_JVM_THREAD_RENAMED = 2,
	PF_JVM_THREAD_RESTLESS = 3, /* From here on its name changes too fast to be known. */
	PF_JVM_THREAD_ENDED = 4,
};

/* Of a machine record. */
enum pf_jvm_machine_flag {
	PF_JVM_KNOWN = 1 << 0,		/* The agent understood the JVM. If not, no other is set. */
	PF_JVM_FRAME_POINTERS = 1 << 1, /* -XX:+PreserveFramePointer */
	PF_JVM_NON_SAFEPOINTS = 1 << 2, /* -XX:+DebugNonSafepoints */
	PF_JVM_ADDRESSES = 1 << 3,	/* Methods come with their addresses. */
};

/* Of compiled and stub records. */
enum pf_jvm_code_flag {
	PF_JVM_FOUND = 1 << 0,	     /* A scan found it, so it may be of any age. */
	PF_JVM_COARSE = 1 << 1,	     /* Its scopes cover only calls and safepoints. */
	PF_JVM_LAYOUT = 1 << 2,	     /* Its frame size and offsets are known. */
	PF_JVM_OSR = 1 << 3,	     /* It is entered from a running loop. */
	PF_JVM_NATIVE = 1 << 4,	     /* It wraps a native method, and has no scopes. */
	PF_JVM_INTERPRETER = 1 << 5, /* The stub is the interpreter, or a part of it. */
};

/* The agent writes a tick this often, so that a reader can tell a log that broke off. */
#define PF_JVM_TICK_MS 1000
