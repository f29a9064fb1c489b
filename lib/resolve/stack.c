/* A sample's stack from what the kernel recorded: a call chain, a branch stack or just an address.
 */
#include "resolve/resolver.h"

#include "perfdata/deferred.h"

/* kernel.perf_event_max_stack, unless the recording says otherwise. */
#define DEFAULT_MAX_STACK 127
#define DEFAULT_LBR_DEPTH 32
/* Kernels that knew only a smaller attr counted the markers towards that limit too. */
#define ATTR_SIZE_WITH_MAX_STACK 112

struct walk {
	struct pf_resolver *resolver;
	const struct pf_record *record;
	struct pf_process *user;
	struct pf_process
		*space; /* Whose addresses come next; NULL for a guest's or a hypervisor's. */
	bool exact;	/* The next address is where code was interrupted, not a return address. */
	size_t addresses;
};

static void enter(struct walk *walk, enum pf_mode mode)
{
	walk->exact = true;
	if (mode == PF_MODE_KERNEL)
		walk->space = &walk->resolver->kernel;
	else
		walk->space = mode == PF_MODE_USER || mode == PF_MODE_UNKNOWN ? walk->user : NULL;
}

static void push_foreign(struct pf_resolver *resolver)
{
	struct pf_ids *frames = &resolver->trace.frames;
	if (!frames->len)
		resolver->trace.unnamed =
			pf_resolver_cause(resolver, PF_FLAW_UNNAMED, NULL,
					  "the address belongs to a guest or a hypervisor",
					  "record inside the guest");
	if (!pf_array_push(frames, resolver->nowhere->frames[0]))
		pf_diag_nomem(resolver->diag);
}

static void push(struct walk *walk, uint64_t address)
{
	if (walk->space)
		pf_resolver_push(walk->resolver,
				 pf_resolver_site(walk->resolver, walk->space, address));
	else
		push_foreign(walk->resolver);
}

/* The caller of the function at @pc, if a chain that goes on with @next has skipped it. */
static void push_link(struct walk *walk, uint64_t pc, uint64_t next)
{
	uint64_t link = pf_unwind_link(walk->resolver, walk->user, walk->record, pc);
	if (link && link != next)
		push(walk, link - 1);
}

/* The one frame at @address, if the cache can tell without a look at its site; else 0. */
static inline uint32_t cached_frame(const struct pf_resolver *resolver, uint32_t tag,
				    uint64_t address)
{
	const struct pf_cache_line *line = pf_resolver_line(resolver, tag, address);
	return line->address == address && line->tag == tag ? line->frame : 0;
}

/* Takes addresses from @index on, for as long as the caches have a single frame for each. */
static size_t push_cached(struct walk *walk, struct pf_words chain, size_t index)
{
	const struct pf_resolver *resolver = walk->resolver;
	struct pf_caller_line *callers = resolver->callers;
	struct pf_ids *frames = &walk->resolver->trace.frames;
	size_t end = pf_min(chain.count, index + (frames->cap - frames->len)), len = frames->len;
	uint32_t *items = frames->items, tag = walk->space->tag;
	if (walk->exact) {
		uint32_t frame =
			cached_frame(resolver, tag, pf_record_word(walk->record, chain, index));
		if (!frame || index == end)
			return index;
		items[len++] = frame;
		index++;
		walk->exact = false;
	}
	for (; index < end; index++) {
		uint64_t address = pf_record_word(walk->record, chain, index) - 1;
		struct pf_caller_line *line =
			&callers[pf_cache_index(tag, address, PF_CALLER_BITS)];
		if (pf_unlikely(line->address != address || line->tag != tag)) {
			uint32_t frame = cached_frame(resolver, tag, address);
			if (!frame)
				break;
			*line = (struct pf_caller_line){ address, tag, frame };
		}
		items[len++] = line->frame;
	}
	frames->len = len;
	return index;
}

/* Follows @chain. With @kernel_only it stops where the user's part begins, and returns that index.
 */
static size_t follow(struct walk *walk, struct pf_words chain, bool kernel_only)
{
	size_t index = 0;
	while (index < chain.count) {
		uint64_t word = pf_record_word(walk->record, chain, index);
		if (word == PF_CONTEXT_DEFERRED && index + 2 == chain.count)
			return chain.count;
		/* The user's part comes last, and junk in it can look like a marker. */
		if (word >= PF_CONTEXT_FIRST && (walk->exact || walk->space != walk->user)) {
			enter(walk, word == PF_CONTEXT_KERNEL ? PF_MODE_KERNEL :
				    word == PF_CONTEXT_USER   ? PF_MODE_USER :
								PF_MODE_HYPERVISOR);
			index++;
			continue;
		}
		if (kernel_only && walk->space == walk->user)
			break;
		size_t first = index;
		bool may_link =
			walk->record->sample.regs.count && walk->exact && walk->space == walk->user;
		if (walk->space && !may_link)
			index = push_cached(walk, chain, index);
		if (index == first) {
			/* A return address of 0 is how some code ends a chain. */
			if (word || !walk->resolver->trace.frames.len)
				push(walk, word - (word && !walk->exact));
			walk->exact = false;
			index++;
			if (may_link)
				push_link(walk, word,
					  index < chain.count ?
						  pf_record_word(walk->record, chain, index) :
						  0);
		}
		walk->addresses += index - first;
	}
	return index;
}

static void mark_truncated(struct pf_resolver *resolver, const char *reason, const char *remedy)
{
	resolver->trace.truncated =
		pf_resolver_cause(resolver, PF_FLAW_TRUNCATED, NULL, reason, remedy);
}

/* The sample's own address, unless the chain has given it. */
static void push_ip(struct walk *walk)
{
	if (walk->resolver->trace.frames.len || !(walk->record->attr->sample_type & PF_FIELD_IP))
		return;
	enter(walk, walk->record->misc & PF_MISC_MODE);
	push(walk, walk->record->sample.ip);
}

/* In call-stack mode the branches are the calls that have not returned, newest first. */
static void follow_branches(struct walk *walk)
{
	const struct pf_record *record = walk->record;
	const struct pf_perf_sample *sample = &record->sample;
	size_t calls = sample->branches.count / 3, user = follow(walk, sample->chain, true);
	if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
		push_ip(walk);
	enter(walk, PF_MODE_USER);
	if (user < sample->chain.count)
		push(walk, pf_record_word(record, sample->chain, user));
	else if (walk->resolver->trace.frames.len)
		push(walk, pf_record_word(record, sample->branches, 1));
	else
		push_ip(walk);
	for (size_t i = 0; i < calls; i++)
		push(walk, pf_record_word(record, sample->branches, 3 * i));
	uint32_t depth = walk->resolver->header->lbr_depth;
	if (calls >= (depth ? depth : DEFAULT_LBR_DEPTH))
		mark_truncated(walk->resolver, "the stack is deeper than the CPU's branch record",
			       "record with --call-graph fp or dwarf");
}

static bool is_at_limit(const struct pf_record *record, size_t addresses)
{
	const struct pf_attr *attr = record->attr;
	if (attr->size < ATTR_SIZE_WITH_MAX_STACK)
		addresses = record->sample.chain.count;
	return addresses == (attr->max_stack ? attr->max_stack : DEFAULT_MAX_STACK);
}

static void follow_chain(struct walk *walk)
{
	const struct pf_record *record = walk->record;
	follow(walk, record->sample.chain, false);
	if (pf_unlikely(pf_deferred_awaits_chain(record))) {
		if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
			push_ip(walk);
		enter(walk, PF_MODE_USER);
		if (record->sample.deferred.bytes)
			follow(walk, record->sample.deferred, false);
		else
			mark_truncated(walk->resolver,
				       "the deferred part of the call chain never came",
				       "record with --call-graph fp, without defer");
	} else if (pf_unlikely(is_at_limit(record, walk->addresses))) {
		mark_truncated(
			walk->resolver, "the call chain reached its depth limit",
			record->attr->max_stack && record->attr->max_stack < DEFAULT_MAX_STACK ?
				"record with a larger N in --call-graph fp,N" :
				"raise the sysctl kernel.perf_event_max_stack and record again");
	}
	push_ip(walk);
}

struct pf_error *pf_resolver_trace(struct pf_resolver *resolver, struct pf_thread *thread,
				   const struct pf_record *record)
{
	struct walk walk = { resolver, record, thread->process };
	resolver->trace = (struct pf_trace){ .frames = { resolver->trace.frames.items, 0,
							 resolver->trace.frames.cap } };
	/* Leaves are many, so their lines are seldom at hand. */
	if (record->next && record->next->type == PF_RECORD_SAMPLE) {
		const struct pf_process *next =
			pf_map_get_pointer(&resolver->tasks.processes, record->next->pid);
		if (next)
			pf_prefetch(pf_resolver_line(resolver, next->tag, record->next->sample.ip),
				    1);
	}
	enter(&walk, record->misc & PF_MISC_MODE);
	PF_TRY(pf_unwind_check(resolver, record->attr));
	if (pf_unwind_applies(resolver, record)) {
		follow(&walk, record->sample.chain, true);
		if ((record->misc & PF_MISC_MODE) == PF_MODE_KERNEL)
			push_ip(&walk);
		pf_unwind_user(resolver, thread, record);
		return NULL;
	}
	if (record->sample.branches.count && (record->attr->branch_type & PF_BRANCH_CALL_STACK))
		follow_branches(&walk);
	else
		follow_chain(&walk);
	return NULL;
}

void pf_resolver_attach_trace(struct pf_resolver *resolver, struct pf_sample *sample)
{
	struct pf_trace *trace = &resolver->trace;
	uint32_t *frames = trace->frames.items;
	for (size_t low = 0, high = trace->frames.len; low + 1 < high; low++, high--) {
		uint32_t frame = frames[low];
		frames[low] = frames[high - 1];
		frames[high - 1] = frame;
	}
	sample->stack = pf_stack_intern(&resolver->profile->stacks, frames, trace->frames.len);
	sample->truncated = trace->truncated;
	sample->unnamed = trace->unnamed;
}

struct pf_error *pf_resolver_add_leaf(struct pf_resolver *resolver, struct pf_sample *sample,
				      uint32_t frame)
{
	struct pf_ids *frames = &resolver->trace.frames;
	if (!pf_array_push(frames, frame))
		return pf_error_nomem();
	sample->stack = pf_stack_intern(&resolver->profile->stacks, frames->items, frames->len);
	return NULL;
}
