/* Which kallsyms list or vmlinux belongs to the recorded kernel, and how far KASLR moved it. */
#include "symbols/host.h"
#include "symbols/kernel_state.h"
#include "symbols/probe.h"
#include "symbols/symtab.h"

#include <errno.h>

/* A list this long is taken to be whole, and a kernel to be smaller than this. */
#define WHOLE_LIST 10000
#define MAX_KERNEL_SIZE (256 << 20)
#define GIVE_FILE "pass the recorded kernel's --kallsyms or --vmlinux"

static const struct pf_excuse other_kernel = {
	"the recording is not known to be of the running kernel", GIVE_FILE
};
static const struct pf_excuse hidden_list = {
	"kallsyms hides its addresses (kernel.kptr_restrict)",
	"run as root, or set sysctl kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1"
};
static const struct pf_excuse hidden_anchor = {
	"the kernel's address was hidden from the recorder (kernel.kptr_restrict)",
	"record as root, or pass a --kallsyms file from the same boot"
};
static const struct pf_excuse unfit_file = { "the kernel's symbols could not be read", GIVE_FILE };

static bool is_running_kernel(const struct pf_kernel_request *request, struct pf_diag *diag)
{
	struct pf_build_id own = pf_host_build_id("/sys/kernel/notes", diag);
	if (own.len && request->build_id.len)
		return pf_build_id_equal(&own, &request->build_id);
	return request->hostname && pf_host_is(request->os_release, request->hostname);
}

/* A killed recorder has not yet written which kernel it ran on. */
static bool is_anonymous(const struct pf_kernel_request *request)
{
	return !request->build_id.len && !request->os_release;
}

/* "perf record --kcore" makes a folder that has the list one level down. */
static void find_list_in_folder(const char *folder, struct pf_buf *path)
{
	pf_buf_printf(path, "%s/kcore_dir/kallsyms", folder);
	if (access(pf_buf_text(path), F_OK) == 0)
		return;
	pf_buf_truncate(path, strlen(folder));
	pf_buf_add_string(path, "/kallsyms");
}

/* Leaves @path empty if there is no such list. */
static void find_list(const struct pf_kernel *kernel, enum pf_list_origin origin,
		      struct pf_diag *diag, struct pf_buf *path)
{
	const struct pf_kernel_request *request = &kernel->request;
	char id[PF_BUILD_ID_TEXT];
	if (origin == PF_LIST_NAMED && kernel->request.kallsyms)
		pf_buf_add_string(path, kernel->request.kallsyms);
	else if (origin == PF_LIST_FOLDER && request->folder && !request->is_foreign)
		find_list_in_folder(request->folder, path);
	else if (origin == PF_LIST_HOST &&
		 (is_running_kernel(request, diag) || (is_anonymous(request) && request->end)))
		pf_buf_add_string(path, "/proc/kallsyms");
	else if (origin == PF_LIST_CACHE && request->build_id.len && pf_perf_cache_dir(path))
		pf_buf_printf(path, "/[kernel.kallsyms]/%s/kallsyms",
			      pf_build_id_format(&request->build_id, id));
}

/* Sets the list's shift, and returns whether both the list and the recording have the anchor. */
static bool measure_shift(const struct pf_kernel_request *request, struct pf_kernel_list *list)
{
	if (!request->anchor || !request->anchor_address)
		return false;
	uint64_t anchor =
		strcmp(request->anchor, "_stext") == 0 ? list->table.stext : list->table.text;
	list->shift = anchor ? request->anchor_address - anchor : 0;
	return anchor;
}

/* perf ends the kernel's mapping at _etext, or lately at _edata. */
static bool has_recorded_size(const struct pf_kernel_request *request,
			      const struct pf_kernel_list *list)
{
	uint64_t end = request->end - list->shift;
	return request->end && (end == list->table.etext || end == list->table.edata);
}

static bool has_other_size(const struct pf_kernel_request *request,
			   const struct pf_kernel_list *list)
{
	return list->table.symbols.len >= WHOLE_LIST && list->table.etext && request->end &&
	       request->end - request->anchor_address < MAX_KERNEL_SIZE &&
	       !has_recorded_size(request, list);
}

static void check_named_list(const struct pf_kernel_request *request,
			     const struct pf_kernel_list *list, bool anchored, struct pf_diag *diag)
{
	if (!anchored && request->anchor && request->anchor_address)
		pf_diag_warn(diag,
			     "%s lacks %s, so it cannot be checked against the recording; the "
			     "kernel's names are right only if it is from the same boot",
			     list->path, request->anchor);
	else if (list->shift % PF_KERNEL_PAGE || has_other_size(request, list))
		pf_diag_warn(diag,
			     "%s does not seem to be of the recorded kernel, which has another %s; "
			     "the kernel's names may be wrong",
			     list->path, list->shift % PF_KERNEL_PAGE ? "start" : "size");
}

static bool is_same_boot(const struct pf_kernel_request *request)
{
	return (!request->hostname || pf_host_is(request->os_release, request->hostname)) &&
	       (!request->recorded_until || request->recorded_until > pf_clock_boot_time());
}

/* Decides on a list that has symbols. */
static bool trust_list(struct pf_kernel *kernel, enum pf_list_origin origin, struct pf_diag *diag)
{
	const struct pf_kernel_request *request = &kernel->request;
	struct pf_kernel_list *list = &kernel->lists[origin];
	bool anchored = measure_shift(request, list);
	list->same_boot = !list->shift;
	if (origin == PF_LIST_NAMED) {
		check_named_list(request, list, anchored, diag);
		return true;
	}
	if (origin == PF_LIST_FOLDER) {
		/* Nothing else says that the file is this recording's. */
		bool fits = anchored ? !list->shift && !has_other_size(request, list) :
				       !request->anchor_address;
		if (!fits)
			pf_diag_warn(diag, "%s is not from the recorded boot, so it is not used",
				     list->path);
		return fits;
	}
	list->same_boot &= origin == PF_LIST_HOST && is_same_boot(request);
	if (is_anonymous(request))
		return anchored && list->same_boot && has_recorded_size(request, list);
	if (!anchored && !list->same_boot)
		kernel->excuse = hidden_anchor;
	return anchored ? list->shift % PF_KERNEL_PAGE == 0 : list->same_boot;
}

static void report_empty_list(struct pf_kernel *kernel, enum pf_list_origin origin, int fault,
			      struct pf_diag *diag)
{
	const struct pf_kernel_list *list = &kernel->lists[origin];
	if (fault == ENOMEM)
		pf_diag_nomem(diag);
	if (origin != PF_LIST_NAMED && is_anonymous(&kernel->request))
		return;
	if (list->table.hidden)
		kernel->excuse = hidden_list;
	else if (origin == PF_LIST_NAMED || origin == PF_LIST_HOST)
		kernel->excuse = unfit_file;
	if (origin != PF_LIST_NAMED)
		return;
	const char *why = list->table.hidden	   ? "its addresses are all zero; copy it as root" :
			  fault == EINVAL	   ? "it is not a regular file" :
			  fault && fault != EILSEQ ? strerror(fault) :
						     "it is not a list of symbols";
	pf_diag_warn(diag, "--kallsyms %s is not used: %s", list->path, why);
}

const struct pf_kernel_list *pf_kernel_list(struct pf_kernel *kernel, enum pf_list_origin origin,
					    struct pf_diag *diag)
{
	struct pf_kernel_list *list = &kernel->lists[origin];
	if (list->tried)
		return list->usable ? list : NULL;
	list->tried = true;
	PF_AUTO_BUF struct pf_buf path = { 0 };
	find_list(kernel, origin, diag, &path);
	list->path = pf_arena_copy(&kernel->arena, pf_buf_text(&path), path.len);
	if (path.failed || !list->path)
		pf_diag_nomem(diag);
	if (path.failed || !list->path || !path.len)
		return NULL;
	/* A folder's list is that of one recording, and not worth keeping. */
	int fault = origin == PF_LIST_FOLDER ?
			    pf_kallsyms_load(&list->table, list->path) :
			    pf_kallsyms_borrow(kernel->cache, &list->table, list->path);
	if (list->table.symbols.len)
		list->usable = trust_list(kernel, origin, diag);
	else
		report_empty_list(kernel, origin, fault, diag);
	if (!list->usable)
		pf_kallsyms_deinit(&list->table);
	return list->usable ? list : NULL;
}

static bool judge_found(struct pf_probe *probe, const char *path, enum pf_elf_status status,
			const struct pf_elf *elf)
{
	(void)path;
	const struct pf_kernel_request *request = probe->context;
	struct pf_symtab table;
	return status == PF_ELF_OPEN && pf_symtab_open(elf, SHT_SYMTAB, &table) &&
	       (!request->build_id.len || pf_build_id_equal(&request->build_id, &elf->build_id));
}

/* Without a build id, only a path that names the release will do, and only on the same system. */
static struct pf_elf *find_vmlinux(struct pf_kernel *kernel, const struct pf_search *search,
				   struct pf_diag *diag)
{
	struct pf_kernel_request *request = &kernel->request;
	struct pf_probe probe = { search, diag, judge_found, request };
	const char *release = request->os_release, *symfs = search->symfs;
	char id[PF_BUILD_ID_TEXT];
	pf_build_id_format(&request->build_id, id);
	if (release && (*id || *symfs || is_running_kernel(request, diag))) {
		pf_probe_path(&probe, "%s/boot/vmlinux-%s", symfs, release);
		pf_probe_path(&probe, "%s" PF_SYSTEM_DEBUG_DIR "/boot/vmlinux-%s", symfs, release);
		pf_probe_path(&probe, "%s" PF_SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux", symfs,
			      release);
	}
	if (!*id)
		return probe.found;
	if (release)
		pf_probe_path(&probe, "%s/lib/modules/%s/build/vmlinux", symfs, release);
	if (request->folder)
		pf_probe_path(&probe, "%s/vmlinux", request->folder);
	pf_probe_path(&probe, "%s/boot/vmlinux", symfs);
	pf_probe_path(&probe, "%s/vmlinux", *symfs ? symfs : ".");
	pf_probe_debug_dirs(&probe, "", "vmlinux", "");
	pf_probe_id_dirs(&probe, id, ".debug");
	pf_probe_perf_cache(&probe, id, "elf");
	pf_probe_debuginfod(&probe, id, "debuginfo");
	return probe.found;
}

static struct pf_elf *open_named_vmlinux(struct pf_kernel *kernel, struct pf_diag *diag)
{
	const struct pf_build_id *recorded = &kernel->request.build_id;
	const char *path = kernel->request.vmlinux;
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	struct pf_symtab table;
	char id[PF_BUILD_ID_TEXT];
	enum pf_elf_status status = pf_elf_open(path, diag, &elf);
	if (!elf || !pf_symtab_open(elf, SHT_SYMTAB, &table))
		pf_diag_warn(diag, "--vmlinux %s is not used: it %s", path,
			     elf ? "is stripped" : pf_elf_status_text(status));
	else if (recorded->len && elf->build_id.len && !pf_build_id_equal(recorded, &elf->build_id))
		pf_diag_warn(diag,
			     "--vmlinux %s is not used: its build id is %s, not the recorded %s",
			     path, elf->id_text, pf_build_id_format(recorded, id));
	else
		return PF_TAKE(elf);
	return NULL;
}

/* Takes over @elf, which may be NULL. */
static bool use_vmlinux(struct pf_kernel *kernel, const struct pf_search *search,
			struct pf_elf *elf, bool named, struct pf_diag *diag)
{
	const struct pf_kernel_request *request = &kernel->request;
	struct pf_symtab table;
	uint64_t anchor;
	if (!elf)
		return false;
	if (request->anchor && request->anchor_address && pf_symtab_open(elf, SHT_SYMTAB, &table) &&
	    pf_symtab_value(&table, request->anchor, &anchor)) {
		kernel->vmlinux_shift = request->anchor_address - anchor;
	} else if (named) {
		pf_diag_warn(
			diag,
			"where %s was loaded is not known; the kernel's names are right only if "
			"it ran without KASLR",
			elf->path);
	} else {
		kernel->excuse = hidden_anchor;
		pf_elf_destroy(elf);
		return false;
	}
	kernel->vmlinux = pf_binary_adopt(kernel->cache, search, elf, "vmlinux", diag).binary;
	return kernel->vmlinux;
}

void pf_kernel_choose(struct pf_kernel *kernel)
{
	if (kernel->chosen)
		return;
	kernel->chosen = true;
	kernel->excuse = other_kernel;
	struct pf_diag *diag = &kernel->memo.diag;
	struct pf_search search = kernel->search;
	if (kernel->request.vmlinux &&
	    use_vmlinux(kernel, &search, open_named_vmlinux(kernel, diag), true, diag))
		return;
	for (enum pf_list_origin origin = 0; origin < PF_LIST_COUNT; origin++)
		if ((kernel->list = pf_kernel_list(kernel, origin, diag)))
			return;
	use_vmlinux(kernel, &search, find_vmlinux(kernel, &search, diag), false, diag);
}
