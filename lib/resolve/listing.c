/* --print-maps: what each process mapped, and where the names for it come from. */
#include "resolve/listing.h"

#include "base/text.h"
#include "resolve/generated.h"
#include "resolve/module_names.h"

#include <inttypes.h>

static void add_source(const struct pf_process *process, const struct pf_module *module,
		       struct pf_buf *text)
{
	if (module->moved.file) {
		pf_buf_add_string(text, "moved text: ");
		module = module->moved.file;
	}
	struct pf_binary_match match = pf_module_names_binary(module->names);
	const char *source = "named by the recording";
	enum pf_names_source where = pf_module_names_source(module->names);
	if (where == PF_NAMES_IN_SIDE_FILES ||
	    (where == PF_NAMES_IN_EITHER && pf_generated_has_side_files(process->generated))) {
		struct pf_jit *jit = pf_generated_lock(process->generated);
		source = jit ? pf_jit_source(jit) : "";
		pf_generated_unlock(process->generated);
	} else if (module->type == PF_MODULE_FILE && !match.binary) {
		pf_buf_add_string(text, "no symbols: ");
		source = match.reason ? match.reason : "";
	} else if (module->type == PF_MODULE_FILE) {
		source = pf_binary_source(match.binary, module->names->context->diag);
	} else if (module->type != PF_MODULE_SYMBOL) {
		source = pf_module_names_kernel_source(module->names);
	}
	pf_text_add_printable(text, source);
}

/* Writes @text as a line, and empties it. */
static void send(struct pf_buf *text, struct pf_output *out)
{
	pf_buf_add_char(text, '\n');
	pf_output_write(out, text->data, text->len);
	pf_buf_truncate(text, 0);
}

/* Writes the heading that is in @text and the mappings, and leaves @text empty. */
static void write_mappings(const struct pf_process *process, struct pf_buf *text,
			   struct pf_output *out)
{
	send(text, out);
	for (size_t i = 0; i < process->history.len; i++) {
		const struct pf_mapping *mapping = &process->history.items[i];
		pf_buf_printf(text, "\t%" PRIx64 "-%" PRIx64 "\t%" PRIx64 "\t", mapping->start,
			      mapping->end,
			      mapping->module->type == PF_MODULE_FILE ? mapping->offset : 0);
		pf_text_add_printable(text, mapping->module->path);
		pf_buf_add_char(text, '\t');
		add_source(process, mapping->module, text);
		send(text, out);
	}
}

struct pf_error *pf_listing_write(const struct pf_intake *intake, struct pf_output *out)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (intake->kernel.anchor || intake->tasks.kernel.history.len) {
		pf_buf_printf(&text, "kernel\n\t%" PRIx64 "-\t0\t%s\t",
			      intake->kernel.anchor_address, intake->kernel_module->path);
		add_source(&intake->tasks.kernel, intake->kernel_module, &text);
		write_mappings(&intake->tasks.kernel, &text, out);
	}
	for (size_t i = 0; i < intake->tasks.all.len; i++) {
		struct pf_process *process = intake->tasks.all.items[i];
		if (!process->history.len)
			continue;
		pf_buf_printf(&text, "process %" PRIu32 " ", process->pid);
		pf_text_add_printable(&text,
				      pf_profile_string(intake->sink->profile, process->comm));
		write_mappings(process, &text, out);
	}
	return text.failed ? pf_error_nomem() : NULL;
}
