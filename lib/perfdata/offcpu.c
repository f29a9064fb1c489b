/* Unwrapping the waits that perf has measured. */
#include "perfdata/offcpu.h"

/* perf's BPF program keeps this many frames, whatever the attr says. */
#define MAX_FRAMES 32

static bool unwrap(struct pf_record *record)
{
	struct pf_perf_sample *sample = &record->sample;
	struct pf_cursor raw = { sample->raw, sample->raw_size, .swap = record->swap };
	record->pid = pf_cursor_u32(&raw);
	record->tid = pf_cursor_u32(&raw);
	sample->period = pf_cursor_u64(&raw);
	uint64_t depth = pf_cursor_u64(&raw);
	sample->chain = (struct pf_words){ pf_cursor_take(&raw, depth, sizeof(uint64_t)), depth };
	return !raw.overrun;
}

bool pf_offcpu_decode(const struct pf_record *record, struct pf_diag *diag, struct pf_attr *attr,
		      struct pf_record *ret)
{
	*attr = *record->attr;
	*ret = *record;
	ret->attr = attr;
	ret->bytes = NULL;
	attr->max_stack = MAX_FRAMES;
	if (attr->sample_type & PF_FIELD_RAW) {
		if (!unwrap(ret)) {
			pf_diag_damage(diag, pf_error_create("an offcpu-time sample is cut short"));
			return false;
		}
		/* The address and the registers are those of the task that wrote the sample. */
		attr->sample_type &= ~(uint64_t)(PF_FIELD_IP | PF_FIELD_REGS_USER);
		attr->sample_type |= PF_FIELD_TID;
	}
	if (record->is_untimed) {
		attr->sample_type &= ~(uint64_t)PF_FIELD_TIME;
		ret->cpu = PF_NO_ID;
	} else {
		ret->time -= pf_min(ret->sample.period, ret->time);
	}
	return true;
}
