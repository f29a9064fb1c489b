/* Telling kinds by modules and addresses. */
#include "import/frame_kind.h"

#include "base/span.h"

#define KERNEL_START UINT64_C(0xffff000000000000)

/* Brackets mark the kernel and its modules, but also these parts of a process. */
static bool is_user_region(const char *module)
{
	static const char *const regions[] = { "[vdso",	    "[vsyscall]", "[heap]",
					       "[stack",    "[anon",	  "[uprobes]",
					       "[vectors]", "[sigpage]",  "[JIT" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(regions); i++)
		if (pf_string_starts(module, regions[i]))
			return true;
	return false;
}

bool pf_module_is_kernel(const char *module, uint64_t address)
{
	const char *base = pf_path_base(module);
	if (is_user_region(module))
		return false;
	return *module == '[' || pf_string_ends(base, "vmlinux") ||
	       pf_string_starts(base, "vmlinux-") || pf_string_ends(base, ".ko") ||
	       strstr(base, ".ko.") || strcmp(base, "kcore") == 0 ||
	       (address >= KERNEL_START && *module != '/');
}

void pf_frame_classify_marker(struct pf_frame_info *info)
{
	struct pf_span name = { info->name, info->name_len };
	if (pf_span_is(name, "[truncated]")) {
		info->kind = PF_KIND_TRUNCATED;
	} else if (pf_span_is(name, "[blocked]") || pf_span_is(name, "[preempted]")) {
		info->kind = PF_KIND_OFF_CPU;
	} else if (pf_span_is(name, "[unknown]") || pf_span_starts(name, "[unknown <")) {
		info->kind = PF_KIND_UNKNOWN;
		info->flags = PF_FRAME_UNNAMED;
	}
}
