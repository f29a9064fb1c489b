#include "record/attachments.h"

#include "base/file.h"
#include "jit/process.h"
#include "record/attach.h"

/* By then most JVMs have loaded the agents of their options, and many a short one has ended. */
#define DELAY_NS (PF_NS_PER_S / 2)
/* How often a slow one is given that time again. */
#define MAX_DELAYS 120

struct pf_late_jvm {
	uint32_t pid, delays;
	uint64_t due;
};

/* Takes over @jvm, which may be NULL. */
static void keep(struct pf_attachments *attachments, struct pf_jvm_attachment *jvm)
{
	if (jvm && !pf_array_push(&attachments->jvms, jvm)) {
		pf_diag_nomem(attachments->plan.diag);
		pf_jvm_detach(jvm);
	}
}

bool pf_attachments_add(struct pf_attachments *attachments, uint32_t pid)
{
	struct pf_jvm_attachment *jvm = pf_jvm_attach(&attachments->plan, pid);
	bool has_agent = !jvm || pf_jvm_has_agent(jvm);
	keep(attachments, jvm);
	return has_agent;
}

static void *attach_late(void *context)
{
	struct pf_attachments *attachments = context;
	PF_AUTO_BUF struct pf_buf maps = { 0 };
	if (pf_process_read(attachments->pid, "maps", &maps) &&
	    !strstr(pf_buf_text(&maps), pf_path_base(attachments->plan.agent)))
		attachments->result = pf_jvm_attach(&attachments->plan, attachments->pid);
	attachments->busy = false;
	return NULL;
}

static void await_thread(struct pf_attachments *attachments)
{
	if (attachments->has_thread)
		pthread_join(attachments->thread, NULL);
	attachments->has_thread = false;
	keep(attachments, PF_TAKE(attachments->result));
}

static void delay(struct pf_attachments *attachments, struct pf_late_jvm jvm)
{
	jvm.delays++;
	jvm.due = pf_clock_now() + DELAY_NS;
	if (!pf_array_push(&attachments->late, jvm))
		pf_diag_nomem(attachments->plan.diag);
}

void pf_attachments_poll(struct pf_attachments *attachments, struct pf_ids *pids)
{
	for (size_t i = 0; i < pids->len && attachments->plan.agent; i++)
		delay(attachments, (struct pf_late_jvm){ pids->items[i] });
	pids->len = 0;
	for (size_t i = 0; i < attachments->jvms.len; i++)
		pf_jvm_poll(attachments->jvms.items[i]);
	if (attachments->busy)
		return;
	await_thread(attachments);
	if (attachments->next == attachments->late.len ||
	    attachments->late.items[attachments->next].due > pf_clock_now())
		return;
	struct pf_late_jvm jvm = attachments->late.items[attachments->next++];
	/* Attaching would replace the log of an agent that it is about to load itself. */
	if (jvm.delays < MAX_DELAYS && pf_attach_is_loading(jvm.pid)) {
		delay(attachments, jvm);
		return;
	}
	attachments->pid = jvm.pid;
	attachments->busy = true;
	attachments->has_thread =
		pthread_create(&attachments->thread, NULL, attach_late, attachments) == 0;
	if (!attachments->has_thread)
		attach_late(attachments);
}

void pf_attachments_end(struct pf_attachments *attachments)
{
	await_thread(attachments);
	for (size_t i = 0; i < attachments->jvms.len; i++)
		pf_jvm_detach(attachments->jvms.items[i]);
	free(attachments->jvms.items);
	free(attachments->late.items);
	*attachments = (struct pf_attachments){ attachments->plan };
}
