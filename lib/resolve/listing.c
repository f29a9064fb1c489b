/* --print-maps: what each process mapped, and where the names for it come from. */
#include "resolve/resolver.h"

#include "base/text.h"
#include "jit/jit.h"

#include <inttypes.h>

static const char *kernel_source(struct pf_resolver *resolver, const struct pf_module *module)
{
	struct pf_kernel *kernel = pf_resolver_kernel(resolver);
	struct pf_kernel_module driver = { module->path, module->build_id, module->start };
	return kernel ?
		       pf_kernel_source(kernel, module->type == PF_MODULE_DRIVER ? &driver : NULL) :
		       "";
}

static void add_source(struct pf_resolver *resolver, struct pf_process *process,
		       struct pf_module *module, struct pf_buf *text)
{
	struct pf_binary_match match = pf_resolver_binary(resolver, module);
	const char *source = "named by the recording";
	if (module->type == PF_MODULE_FILE && !match.binary) {
		pf_buf_add_string(text, "no symbols: ");
		source = match.reason ? match.reason : "";
	} else if (module->type == PF_MODULE_FILE) {
		source = pf_binary_source(match.binary, resolver->diag);
	} else if (module->type == PF_MODULE_ANONYMOUS) {
		source = pf_resolver_jit(resolver, process) ? pf_jit_source(process->jit) : "";
	} else if (module->type != PF_MODULE_SYMBOL) {
		source = kernel_source(resolver, module);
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
static void write_mappings(struct pf_resolver *resolver, struct pf_process *process,
			   struct pf_buf *text, struct pf_output *out)
{
	send(text, out);
	for (size_t i = 0; i < process->history.len; i++) {
		const struct pf_mapping *mapping = &process->history.items[i];
		pf_buf_printf(text, "\t%" PRIx64 "-%" PRIx64 "\t%" PRIx64 "\t", mapping->start,
			      mapping->end,
			      mapping->module->type == PF_MODULE_FILE ? mapping->offset : 0);
		pf_text_add_printable(text, mapping->module->path);
		pf_buf_add_char(text, '\t');
		add_source(resolver, process, mapping->module, text);
		send(text, out);
	}
}

struct pf_error *pf_resolver_write_maps(struct pf_resolver *resolver, struct pf_output *out)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (resolver->kernel_request.anchor || resolver->kernel.history.len) {
		pf_buf_printf(&text, "kernel\n\t%" PRIx64 "-\t0\t%s\t",
			      resolver->kernel_request.anchor_address,
			      resolver->kernel_module->path);
		add_source(resolver, &resolver->kernel, resolver->kernel_module, &text);
		write_mappings(resolver, &resolver->kernel, &text, out);
	}
	for (size_t i = 0; i < resolver->tasks.all.len; i++) {
		struct pf_process *process = resolver->tasks.all.items[i];
		if (!process->history.len)
			continue;
		pf_buf_printf(&text, "process %" PRIu32 " ", process->pid);
		pf_text_add_printable(&text, pf_profile_string(resolver->profile, process->comm));
		write_mappings(resolver, process, &text, out);
	}
	return text.failed ? pf_error_nomem() : NULL;
}
