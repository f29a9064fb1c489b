/* Gives samples the names that their threads had in Java, in place of the kernel's 15 bytes. */
#include "base/utf16.h"
#include "jit/jvm_log.h"
#include "resolve/jvm.h"

/* In a live recording, the log is asked again after this much of the samples' time. */
#define POLL_NS (PF_NS_PER_S / 20)

/* Where the agent may not map its log, the JVM's library is the only sign. */
bool pf_jvm_is_sign(const struct pf_perf_mapping *mapping)
{
	return pf_side_name_pid(&pf_jvm_log_format.name, mapping->path) ||
	       strcmp(pf_path_base(mapping->path), "libjvm.so") == 0;
}

uint32_t pf_jvm_thread_name(struct pf_java_names *names, struct pf_intern *strings,
			    const struct pf_thread *thread, uint64_t time)
{
	struct pf_generated *generated = thread->process->generated;
	struct pf_java_name_line *line = &names->lines[thread->tid % PF_JAVA_NAME_LINES];
	if (line->tid == thread->tid && line->process == thread->process->serial &&
	    line->comm == thread->comm && line->announcements == generated->announcements &&
	    time >= line->from && time < line->until)
		return line->name;
	struct pf_jit *jit = pf_generated_lock(generated);
	const struct pf_jvm_log *log = jit ? pf_jvm_log_of(jit) : NULL;
	struct pf_jvm_thread found = log ? pf_jvm_find_thread(log, thread->tid, time) :
					   (struct pf_jvm_thread){ NULL, UINT64_MAX };
	/* A log from before threads were logged gives the names that it always gave. */
	if (!found.name && log && log->namings.len && thread->comm)
		found.name = pf_jvm_complete_name(pf_intern_bytes(strings, thread->comm));
	pf_generated_unlock(generated);
	if (generated->context->is_live && found.until - time > POLL_NS)
		found.until = time + POLL_NS;
	*line = (struct pf_java_name_line){
		thread->process->serial, time, found.until, thread->tid, thread->comm,
		generated->announcements
	};
	if (!found.name)
		return 0;
	pf_buf_truncate(&names->text, 0);
	pf_utf16_add_modified(&names->text, (const uint8_t *)found.name, strlen(found.name));
	if (names->text.failed)
		pf_diag_nomem(generated->context->diag);
	return line->name = pf_intern_add_string(strings, pf_buf_text(&names->text));
}
