/*
 * Following what the kernel recorded of a stack, and handing over to a walk where there is a copy.
 */
#include "resolve/callchain.h"

#include "perfdata/deferred.h"
#include "perfdata/offcpu.h"
#include "resolve/go_caller.h"
#include "resolve/jvm.h"
#include "resolve/walk.h"

/* kernel.perf_event_max_stack, unless it was changed. */
#define DEFAULT_MAX_STACK 127
#define DEFAULT_LBR_DEPTH 32
/* Kernels that knew only a smaller attr counted the markers towards that limit too. */
#define ATTR_SIZE_WITH_MAX_STACK 112

struct chain {
	struct pf_worker *worker;
	const struct pf_record *record;
	/* The space whose addresses come next; NULL for a guest's or a hypervisor's. */
	struct pf_space_view *view;
	bool exact; /* The next address is where code was interrupted, not a return address. */
	size_t addresses;
};

static void enter(struct chain *chain, enum pf_mode mode)
{
	struct pf_worker *worker = chain->worker;
	chain->exact = true;
	if (mode == PF_MODE_KERNEL)
		chain->view = &worker->kernel;
	else
		chain->view =
			mode == PF_MODE_USER || mode == PF_MODE_UNKNOWN ? &worker->user : NULL;
}

static bool is_in_user(const struct chain *chain)
{
	return chain->view == &chain->worker->user;
}

static void push(struct chain *chain, uint64_t address)
{
	struct pf_worker *worker = chain->worker;
	if (!chain->view)
		pf_worker_push(worker, &worker->strays->foreign);
	else if (chain->exact)
		pf_worker_push(worker, pf_worker_site_like(worker, chain->view, address));
	else
		pf_worker_push_caller(worker, chain->view, address);
}

/* The caller of the function at @pc, if a chain that goes on with @next has skipped it. */
static void push_skipped(struct chain *chain, uint64_t pc, uint64_t next)
{
	struct pf_worker *worker = chain->worker;
	struct pf_module_names *names = chain->view->names;
	uint64_t link = 0, caller = 0;
	if (names && pf_module_names_is_go(names) && pc)
		caller = pf_go_caller_between(worker, chain->view, pc, next);
	if (chain->record->sample.regs.count)
		link = pf_walk_link(worker, chain->record, pc);
	if (caller || (link && link != next))
		push(chain, caller ?: link - 1);
}

/* Takes return addresses from @index on, for as long as the cache has a word for each. */
static size_t push_cached(struct chain *chain, struct pf_words words, size_t index)
{
	const struct pf_caller_line *callers = chain->worker->callers;
	struct pf_ids *trace = &chain->worker->trace.words;
	struct pf_space_view *view = chain->view;
	size_t end = pf_min(words.count, index + (trace->cap - trace->len)), len = trace->len;
	uint64_t start = view->start, size = view->len, bias = view->bias;
	uint32_t *items = trace->items, tag = view->tag;
	for (bool swap = chain->record->swap; index < end; index++) {
		uint64_t address = pf_load_u64(words.bytes + index * sizeof(uint64_t), swap) - 1;
		if (pf_unlikely(address - start >= size)) {
			pf_worker_look(chain->worker, view, address);
			start = view->start, size = view->len, bias = view->bias, tag = view->tag;
		}
		const struct pf_caller_line *line = &callers[pf_caller_index(tag, address + bias)];
		if (pf_unlikely(line->key != address + bias || line->tag != tag))
			break;
		items[len++] = line->word;
	}
	trace->len = len;
	return index;
}

/*
 * Follows @words. With @kernel_only it stops where the user's part begins, and returns that index.
 */
static size_t follow(struct chain *chain, struct pf_words words, bool kernel_only)
{
	size_t index = 0;
	while (index < words.count) {
		uint64_t word = pf_record_word(chain->record, words, index);
		if (word == PF_CONTEXT_DEFERRED && index + 2 == words.count)
			return words.count;
		/* The user's part comes last, and junk in it can look like a marker. */
		if (word >= PF_CONTEXT_FIRST && (chain->exact || !is_in_user(chain))) {
			enter(chain, word == PF_CONTEXT_KERNEL ? PF_MODE_KERNEL :
				     word == PF_CONTEXT_USER   ? PF_MODE_USER :
								 PF_MODE_HYPERVISOR);
			index++;
			continue;
		}
		if (kernel_only && is_in_user(chain))
			break;
		size_t first = index;
		bool may_skip = chain->exact && is_in_user(chain);
		if (chain->view && !chain->exact)
			index = push_cached(chain, words, index);
		if (index == first) {
			/* A return address of 0 is how some code ends a chain. */
			if (word || !chain->worker->trace.words.len)
				push(chain, word - (word && !chain->exact));
			chain->exact = false;
			index++;
			if (may_skip)
				push_skipped(chain, word,
					     index < words.count ?
						     pf_record_word(chain->record, words, index) :
						     0);
		}
		chain->addresses += index - first;
	}
	return index;
}

static void mark_truncated(struct pf_worker *worker, const char *reason, const char *remedy)
{
	worker->trace.truncated = pf_worker_blame(worker, NULL, reason, remedy);
}

/* The sample's own address, unless the chain has given it. */
static void push_ip(struct chain *chain)
{
	if (chain->worker->trace.words.len || !(chain->record->attr->sample_type & PF_FIELD_IP))
		return;
	enter(chain, chain->record->misc & PF_MISC_MODE);
	push(chain, chain->record->sample.ip);
}

/* In call-stack mode the branches are the calls that have not returned, newest first. */
static void follow_branches(struct chain *chain)
{
	const struct pf_record *record = chain->record;
	const struct pf_perf_sample *sample = &record->sample;
	size_t calls = sample->branches.count / 3, user = follow(chain, sample->chain, true);
	if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
		push_ip(chain);
	enter(chain, PF_MODE_USER);
	if (user < sample->chain.count)
		push(chain, pf_record_word(record, sample->chain, user));
	else if (chain->worker->trace.words.len)
		push(chain, pf_record_word(record, sample->branches, 1));
	else
		push_ip(chain);
	for (size_t i = 0; i < calls; i++)
		push(chain, pf_record_word(record, sample->branches, 3 * i));
	uint32_t depth = chain->worker->context->header->lbr_depth;
	if (calls >= (depth ? depth : DEFAULT_LBR_DEPTH))
		mark_truncated(
			chain->worker, "the stack is deeper than the CPU's branch record",
			pf_remedy_text(PF_REMEDY_NO_BRANCH_RECORD, chain->worker->context->maker));
}

static bool is_at_limit(const struct chain *chain)
{
	const struct pf_attr *attr = chain->record->attr;
	size_t addresses = chain->addresses,
	       limit = attr->max_stack ?: *chain->worker->context->depth_limit;
	if (attr->size < ATTR_SIZE_WITH_MAX_STACK)
		addresses = chain->record->sample.chain.count;
	return limit && addresses == limit;
}

static void blame_limit(struct pf_worker *worker, const struct pf_attr *attr)
{
	if (pf_offcpu_is_perfs(attr))
		mark_truncated(worker, "perf record --off-cpu keeps only 32 frames",
			       "record with flamegraph-record --off-cpu");
	else
		mark_truncated(
			worker, "the call chain reached its depth limit",
			attr->max_stack && attr->max_stack < DEFAULT_MAX_STACK ?
				pf_remedy_text(PF_REMEDY_DEEPER_CHAINS, worker->context->maker) :
				"raise the sysctl kernel.perf_event_max_stack and record again");
}

static void follow_chain(struct chain *chain)
{
	const struct pf_record *record = chain->record;
	follow(chain, record->sample.chain, false);
	if (pf_unlikely(pf_deferred_awaits_chain(record))) {
		if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
			push_ip(chain);
		enter(chain, PF_MODE_USER);
		if (record->sample.deferred.bytes)
			follow(chain, record->sample.deferred, false);
		else
			mark_truncated(chain->worker,
				       "the deferred part of the call chain never came",
				       pf_remedy_text(PF_REMEDY_NO_DEFERRING,
						      chain->worker->context->maker));
	} else if (pf_unlikely(is_at_limit(chain))) {
		blame_limit(chain->worker, record->attr);
	}
	push_ip(chain);
}

__attribute__((nonnull)) void pf_trace_sample(struct pf_worker *worker,
					      const struct pf_record *record)
{
	struct chain chain = { worker, record };
	enter(&chain, record->misc & PF_MISC_MODE);
	if (pf_walk_applies(worker, record)) {
		follow(&chain, record->sample.chain, true);
		if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
			push_ip(&chain);
		pf_walk_user(worker, record);
	} else if (record->sample.branches.count &&
		   (record->attr->branch_type & PF_BRANCH_CALL_STACK)) {
		follow_branches(&chain);
	} else {
		follow_chain(&chain);
		if (pf_unlikely(worker->process->may_have_jvm_log))
			pf_jvm_check_chain(worker, record, record->sample.chain);
	}
}
