/* perf_event_attr, in all its sizes, and the names that perf derives from it. */
#include "perfdata/attr.h"

#include <inttypes.h>

/* As much of an attr as we use. A shorter one is filled with zeros. */
#define KNOWN_SIZE 112

/* Big-endian compilers lay out bit-fields from the top, but keep each field's own order. */
static uint64_t mirror_flags(uint64_t flags)
{
	uint64_t mirrored = 0;
	for (int bit = 0; bit < 64; bit++)
		mirrored |= (flags >> (63 - bit) & 1) << bit;
	uint64_t precise = flags >> (62 - PF_ATTR_PRECISE_IP) & 3;
	return (mirrored & ~(UINT64_C(3) << PF_ATTR_PRECISE_IP)) | precise << PF_ATTR_PRECISE_IP;
}

static uint8_t size_of_fields(const struct pf_attr *attr, uint64_t fields)
{
	return sizeof(uint64_t) * __builtin_popcountll(attr->sample_type & fields);
}

static void locate_fields(struct pf_attr *attr)
{
	const uint64_t before_time = PF_FIELD_IDENTIFIER | PF_FIELD_IP | PF_FIELD_TID;
	const uint64_t from_id =
		PF_FIELD_ID | PF_FIELD_STREAM_ID | PF_FIELD_CPU | PF_FIELD_IDENTIFIER;
	if (attr->sample_type & PF_FIELD_TIME)
		attr->time_at = PF_RECORD_HEADER_SIZE + size_of_fields(attr, before_time);
	if (attr->sample_type & PF_FIELD_IDENTIFIER)
		attr->id_at = PF_RECORD_HEADER_SIZE;
	else if (attr->sample_type & PF_FIELD_ID)
		attr->id_at = PF_RECORD_HEADER_SIZE +
			      size_of_fields(attr, before_time | PF_FIELD_TIME | PF_FIELD_ADDR);
	if (!pf_attr_flag(attr, PF_ATTR_SAMPLE_ID_ALL))
		return;
	attr->trailer_size = size_of_fields(attr, PF_FIELD_TID | PF_FIELD_TIME | from_id);
	if (attr->time_at)
		attr->time_from_end = size_of_fields(attr, PF_FIELD_TIME | from_id);
	if (attr->id_at)
		attr->id_from_end = size_of_fields(attr, attr->sample_type & PF_FIELD_IDENTIFIER ?
								 PF_FIELD_IDENTIFIER :
								 from_id);
}

void pf_attr_parse(struct pf_cursor *whole, struct pf_attr *ret)
{
	uint8_t bytes[KNOWN_SIZE] = { 0 };
	size_t size = pf_cursor_left(whole);
	if (size)
		memcpy(bytes, pf_cursor_take(whole, size, 1), pf_min(size, sizeof(bytes)));
	struct pf_cursor cur = { bytes, sizeof(bytes), .swap = whole->swap };
	struct pf_attr attr = { .size = size };
	attr.type = pf_cursor_u32(&cur);
	pf_cursor_u32(&cur); /* The size. */
	attr.config = pf_cursor_u64(&cur);
	attr.sample_period = pf_cursor_u64(&cur);
	attr.sample_type = pf_cursor_u64(&cur);
	attr.read_format = pf_cursor_u64(&cur);
	attr.flags = pf_cursor_u64(&cur);
	pf_cursor_take(&cur, 3, sizeof(uint64_t)); /* Wake-up and breakpoint settings. */
	attr.branch_type = pf_cursor_u64(&cur);
	attr.regs_user = pf_cursor_u64(&cur);
	attr.stack_user = pf_cursor_u32(&cur);
	attr.clockid = (int32_t)pf_cursor_u32(&cur);
	pf_cursor_take(&cur, 3, sizeof(uint32_t)); /* Interrupt registers and the AUX watermark. */
	attr.max_stack = pf_cursor_u16(&cur);
	if (cur.swap != PF_HOST_BIG_ENDIAN)
		attr.flags = mirror_flags(attr.flags);
	/*
	 * The field holds a frequency then, which for a clock the kernel turns into a fixed period.
	 */
	if (pf_attr_flag(&attr, PF_ATTR_FREQ) && pf_attr_is_clock(&attr) && attr.sample_period)
		attr.sample_period = PF_NS_PER_S / attr.sample_period;
	attr.sample_period = pf_max(attr.sample_period, 1);
	locate_fields(&attr);
	*ret = attr;
}

static void add_base_name(const struct pf_attr *attr, struct pf_buf *name)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	/* On hybrid CPUs the upper half of a hardware event's config names the PMU. */
	uint32_t generic = (uint32_t)attr->config;
	if (attr->type == PF_TYPE_HARDWARE && generic < PF_ARRAY_SIZE(hardware)) {
		if (attr->config >> 32)
			pf_buf_printf(name, "pmu%" PRIu64 "/%s/", attr->config >> 32,
				      hardware[generic]);
		else
			pf_buf_add_string(name, hardware[generic]);
	} else if (attr->type == PF_TYPE_SOFTWARE && attr->config < PF_ARRAY_SIZE(software)) {
		pf_buf_add_string(name, software[attr->config]);
	} else if (attr->type == PF_TYPE_TRACEPOINT) {
		pf_buf_printf(name, "tracepoint-%" PRIu64, attr->config);
	} else if (attr->type == PF_TYPE_RAW) {
		pf_buf_printf(name, "r%" PRIx64, attr->config);
	} else {
		pf_buf_printf(name, "type%" PRIu32 "-0x%" PRIx64, attr->type, attr->config);
	}
}

static void add_modifiers(const struct pf_attr *attr, struct pf_buf *name)
{
	bool kernel = !pf_attr_flag(attr, PF_ATTR_EXCLUDE_KERNEL);
	bool user = !pf_attr_flag(attr, PF_ATTR_EXCLUDE_USER);
	bool hypervisor = !pf_attr_flag(attr, PF_ATTR_EXCLUDE_HV);
	bool host = !pf_attr_flag(attr, PF_ATTR_EXCLUDE_HOST);
	bool guest = !pf_attr_flag(attr, PF_ATTR_EXCLUDE_GUEST);
	int precision = (int)(attr->flags >> PF_ATTR_PRECISE_IP & 3);
	size_t start = name->len;
	pf_buf_add_char(name, ':');
	if (!kernel || !user || !hypervisor)
		pf_buf_printf(name, "%s%s%s", kernel ? "k" : "", user ? "u" : "",
			      hypervisor ? "h" : "");
	pf_buf_printf(name, "%.*s", precision, "ppp");
	/* Guests are left out by default exactly when there is no other modifier. */
	if (!host || guest != (name->len > start + 1))
		pf_buf_printf(name, "%s%s", host ? "H" : "", guest ? "G" : "");
	if (name->len == start + 1)
		pf_buf_truncate(name, start);
}

void pf_attr_name(const struct pf_attr *attr, struct pf_buf *name)
{
	if (attr->name) {
		pf_buf_add_string(name, attr->name);
		return;
	}
	add_base_name(attr, name);
	if (attr->type != PF_TYPE_TRACEPOINT)
		add_modifiers(attr, name);
}
