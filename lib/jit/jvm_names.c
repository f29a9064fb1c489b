/* Turns what a JVM log holds into frames, and tells the user what the log cannot do for them. */
#include "jit/jvm_log.h"

#include "jit/java_name.h"

/* Tiers 1 to 3 are C1's, with more or less profiling. */
#define LAST_C1_TIER 3
/* Samples may lie this far outside a log without a word. A living agent ticks in far less. */
#define MARGIN (PF_NS_PER_S / 1000 * 5 * PF_JVM_TICK_MS)
#define STOP_MARGIN PF_NS_PER_S

static const struct {
	bool is_warning;
	const char *text;
} notes[] = {
	[PF_JVM_NOTE_COARSE] = { false,
				 "time in inlined Java methods counts towards the compiled method "
				 "around them; to see them, start the JVM with "
				 "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints" },
	[PF_JVM_NOTE_FRAME_POINTERS] = { true,
					 "the JVM ran without -XX:+PreserveFramePointer, so its "
					 "frame-pointer stacks lack Java frames; add that flag, or "
					 "record with flamegraph-record --unwind vm" },
	[PF_JVM_NOTE_UNTIMED] = { false,
				  "the recording does not have the clock of the JVM's log, so "
				  "addresses that the JVM reused stay unnamed; record with "
				  "perf record -k mono" },
	[PF_JVM_NOTE_ALIGNED] = { false,
				  "the recording does not have the clock of the JVM's log, so an "
				  "address has no name shortly before the JVM reuses it; record "
				  "with perf record -k mono" },
	[PF_JVM_NOTE_EARLY] = { true, "some samples are older than the JVM's log, and may be "
				      "misnamed; load the agent before recording" },
	[PF_JVM_NOTE_LATE] = { true,
			       "some samples are newer than the end of the JVM's log, and may "
			       "be misnamed; let the agent run until the recording ends" },
	[PF_JVM_NOTE_NO_WALKER] = { true,
				    "Java stacks can be walked only on x86-64 and aarch64; record "
				    "with frame pointers: flamegraph-record --unwind fp, or perf "
				    "record -g and -XX:+PreserveFramePointer" },
	[PF_JVM_NOTE_NO_LAYOUT] = { true,
				    "the JVM's log has names only, so its stacks cannot be walked; "
				    "record with frame pointers: flamegraph-record --unwind fp, or "
				    "perf record -g and -XX:+PreserveFramePointer" },
};

void pf_jvm_log_note(struct pf_jvm_log *log, enum pf_jvm_note note)
{
	uint32_t bit = UINT32_C(1) << note;
	if (log->notes & bit || atomic_fetch_or(&log->notes, bit) & bit)
		return;
	(notes[note].is_warning ? pf_diag_warn : pf_diag_note)(log->diag, "%s: %s", log->module,
							       notes[note].text);
}

/* The table is in no order. A line holds from its first bytecode to the next line's. */
static uint32_t find_line(const struct pf_jvm_method *method, uint32_t bytecode)
{
	struct pf_cursor cur = { .data = method->lines.data, .len = method->lines.len };
	uint64_t best_start = 0, best_line = 0;
	while (pf_cursor_left(&cur)) {
		uint64_t start = pf_cursor_varint(&cur), line = pf_cursor_varint(&cur);
		if (!cur.overrun && start <= bytecode && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return (uint32_t)best_line;
}

/* @bytecode is NULL if the position is not known. */
static void emit_method(const struct pf_jvm_log *log, uint32_t number, const uint32_t *bytecode,
			struct pf_frame_info frame, struct pf_code_namer *namer)
{
	const struct pf_jvm_method *method = &log->methods.items[number - 1];
	const struct pf_java_method parts = { pf_span_of(method->holder), pf_span_of(method->name),
					      pf_span_of(method->descriptor) };
	pf_buf_truncate(&namer->scratch, 0);
	if (parts.name.len) {
		pf_java_add_method(&namer->scratch, &parts, namer->details & PF_DETAIL_SIGNATURES);
	} else {
		pf_buf_add_string(&namer->scratch, "[unknown]");
		frame.flags |= PF_FRAME_UNNAMED;
	}
	size_t name_len = namer->scratch.len;
	if (parts.name.len && (namer->details & PF_DETAIL_FULL))
		pf_java_add_method(&namer->scratch, &parts, true);
	if (namer->scratch.failed)
		pf_diag_nomem(log->diag);
	pf_frame_set_names(&frame, &namer->scratch, name_len);
	frame.module = log->module;
	if (namer->details & PF_DETAIL_POSITIONS && bytecode && *method->file) {
		frame.line = find_line(method, *bytecode);
		frame.file = frame.line ? method->file : NULL;
	}
	namer->emit(namer->context, &frame);
}

void pf_jvm_emit_interpreted(const struct pf_jvm_log *log, const struct pf_jvm_place *place,
			     uint32_t bytecode, struct pf_code_namer *namer)
{
	emit_method(log, place->method, place->has_lines ? &bytecode : NULL,
		    (struct pf_frame_info){ .kind = PF_KIND_INTERPRETED }, namer);
}

/* The innermost scope at @offset, or 0 where the next one would only be a guess. */
static uint32_t find_scope(struct pf_jvm_log *log, struct pf_jvm_code *code, uint64_t offset)
{
	const struct pf_jvm_span *span = pf_jvm_find_span(log, code, offset);
	bool is_vague = code->flags & PF_JVM_COARSE ||
			(offset < code->frame_complete && !(code->flags & PF_JVM_OSR));
	return span && (!is_vague || span->end == offset + 1) ? span->scope : 0;
}

static void emit_compiled(struct pf_jvm_log *log, struct pf_jvm_code *code, uint64_t offset,
			  struct pf_code_namer *namer)
{
	const struct pf_jvm_scope *chain[PF_JVM_MAX_INLINE];
	size_t depth = 0;
	for (uint32_t scope = find_scope(log, code, offset); scope; depth++) {
		chain[depth] = pf_jvm_find_scope(code, scope);
		scope = chain[depth]->parent;
	}
	bool is_c1 = code->tier && code->tier <= LAST_C1_TIER;
	struct pf_frame_info frame = { .kind = is_c1 ? PF_KIND_C1 : PF_KIND_COMPILED };
	emit_method(log, code->method, depth ? &chain[--depth]->bytecode : NULL, frame, namer);
	frame.flags = PF_FRAME_INLINED;
	while (depth-- && !(namer->details & PF_DETAIL_NO_INLINE))
		emit_method(log, chain[depth]->method, &chain[depth]->bytecode, frame, namer);
}

static void emit_stub(const struct pf_jvm_log *log, const struct pf_jvm_code *code,
		      struct pf_code_namer *namer)
{
	/* Only some of the JVM's reports add a signature and an address to this name. */
	static const char adapters[] = "I2C/C2I adapters";
	const char *name = code->flags & PF_JVM_INTERPRETER	  ? "Interpreter" :
			   pf_string_starts(code->name, adapters) ? adapters :
			   *code->name				  ? code->name :
								    "stub";
	const struct pf_frame_info frame = { name, strlen(name), log->module,
					     .kind = PF_KIND_STUB };
	namer->emit(namer->context, &frame);
}

/* Warns if the log does not cover @time. Returns the time at which to check again. */
static uint64_t check_time(struct pf_jvm_log *log, uint64_t time, bool is_live)
{
	uint64_t margin = log->is_stopped ? STOP_MARGIN : MARGIN;
	uint64_t end = log->last_time + pf_min(margin, UINT64_MAX - log->last_time);
	if (!log->is_timed) {
		pf_jvm_log_note(log, PF_JVM_NOTE_UNTIMED);
		return UINT64_MAX;
	}
	if (log->is_aligned)
		pf_jvm_log_note(log, PF_JVM_NOTE_ALIGNED);
	if (time < log->first_time && log->first_time - time > STOP_MARGIN)
		pf_jvm_log_note(log, PF_JVM_NOTE_EARLY);
	if (time < end)
		return end;
	if (!is_live || log->is_stopped)
		pf_jvm_log_note(log, PF_JVM_NOTE_LATE);
	return UINT64_MAX;
}

static struct pf_jit_answer describe(void *state, struct pf_side_file *file, uint64_t address,
				     uint64_t time, struct pf_code_namer *namer)
{
	struct pf_jvm_log *log = state;
	struct pf_jvm_match match = pf_jvm_find_code(log, address, time);
	struct pf_jit_answer answer = { .named = match.code, .until = match.until };
	bool is_ours = address >= log->machine.code_low && address < log->machine.code_high;
	if (match.code || match.is_doubtful || is_ours) {
		uint64_t until = check_time(log, time, file->request->live);
		answer.until = pf_min(answer.until, until);
	}
	if (match.code && match.code->name) {
		emit_stub(log, match.code, namer);
	} else if (match.code) {
		if (file->request->frame_pointers &&
		    (log->machine.flags & (PF_JVM_KNOWN | PF_JVM_FRAME_POINTERS)) == PF_JVM_KNOWN)
			pf_jvm_log_note(log, PF_JVM_NOTE_FRAME_POINTERS);
		emit_compiled(log, match.code, address - match.code->start, namer);
	} else if (match.is_doubtful && !log->is_timed) {
		answer.reason = "the JVM reused the address, and the recording has another clock";
		answer.remedy = "record with perf record -k mono";
	} else if (match.is_doubtful) {
		answer.reason = "the JVM was replacing the code at the address";
		answer.remedy = log->is_aligned ?
					"record with perf record -k mono" :
					"a larger -XX:ReservedCodeCacheSize makes that rarer";
	} else if (is_ours) {
		/* A map written at exit would name whatever came there later. */
		answer.reason = "the JVM did not report the code at the address";
		answer.remedy = "let the agent run until the JVM exits or the recording ends";
	}
	return answer;
}

const struct pf_jit_format pf_jvm_log_format = {
	.name = { PF_JVM_LOG_PREFIX, PF_JVM_LOG_SUFFIX },
	.state_size = sizeof(struct pf_jvm_log),
	.read = pf_jvm_log_read,
	.announce = pf_jvm_log_align,
	.describe = describe,
	.deinit = pf_jvm_log_deinit,
};
