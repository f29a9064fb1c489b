/* Loading the parts of an image. */
#include "symbols/image.h"

#include "symbols/dwarf.h"
#include "symbols/eh_frame.h"
#include "symbols/inlines.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"
#include "symbols/twins.h"
#include "symbols/unpack.h"

#include <errno.h>

#define MAX_SMALL_SIZE ((size_t)1 << 20)
#define GET_DEBUG_FILE "install its debug package, or use --debug-dir or --debuginfod"

struct pf_image *pf_image_create(struct pf_elf *elf, const char *path,
				 const struct pf_search *search)
{
	struct pf_image *image = calloc(1, sizeof(*image));
	if (!image) {
		pf_elf_destroy(elf);
		return NULL;
	}
	image->elf = elf;
	image->path = path;
	image->search = *search;
	pthread_mutex_init(&image->dwarf_lock, NULL);
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&image->lock, &kind);
	pthread_mutexattr_destroy(&kind);
	for (size_t part = 0; part < PF_PART_COUNT; part++)
		pf_memo_init(&image->memos[part]);
	return image;
}

static void free_tables(struct pf_image *image)
{
	pf_inlines_destroy(PF_TAKE(image->inlines));
	pf_inlines_destroy(PF_TAKE(image->positions));
	pf_dwarf_destroy(PF_TAKE(image->debug_frame));
	dwarf_cfi_end(PF_TAKE(image->eh_frame));
	pf_ranges_deinit(&image->symbols);
	pf_ranges_deinit(&image->stubs);
	pf_ranges_deinit(&image->functions);
	pf_map_deinit(&image->go_calls.callers);
	pf_map_deinit(&image->names);
	pf_arena_deinit(&image->arena);
	pf_elf_destroy(PF_TAKE(image->package));
}

void pf_image_close(struct pf_image *image)
{
	free_tables(image);
	for (size_t part = PF_PART_FILES + 1; part < PF_PART_COUNT; part++) {
		image->loaded[part] = false;
		pf_memo_deinit(&image->memos[part]);
		pf_memo_init(&image->memos[part]);
	}
	pf_elf_close(image->elf);
	if (image->debug)
		pf_elf_close(image->debug);
	image->is_closed = true;
	image->closings++;
}

void pf_image_reopen(struct pf_image *image)
{
	struct pf_diag *diag = &image->memos[PF_PART_SYMBOLS].diag;
	struct pf_elf *files[] = { image->elf, image->debug };
	for (size_t i = 0; i < PF_ARRAY_SIZE(files); i++)
		if (files[i] && !pf_elf_open_again(files[i], diag))
			pf_diag_warn(diag,
				     "%s has changed while it was being read, and names no more",
				     files[i]->path);
	image->is_closed = false;
}

void pf_image_destroy(struct pf_image *image)
{
	if (!image)
		return;
	free_tables(image);
	pf_buf_deinit(&image->source);
	pf_elf_destroy(image->mini);
	pf_elf_destroy(image->debug);
	pf_elf_destroy(image->elf);
	for (size_t part = 0; part < PF_PART_COUNT; part++)
		pf_memo_deinit(&image->memos[part]);
	pthread_mutex_destroy(&image->lock);
	pthread_mutex_destroy(&image->dwarf_lock);
	free(image);
}

/* The file that has the DWARF section ".debug_" @suffix, or NULL. */
static const struct pf_elf *file_with_dwarf(const struct pf_image *image, const char *suffix)
{
	/* The DWARF of a kernel module means nothing until it is relocated. */
	if (image->elf->header.e_type == ET_REL)
		return NULL;
	if (pf_elf_has_dwarf(image->elf, suffix))
		return image->elf;
	return image->debug && pf_elf_has_dwarf(image->debug, suffix) ? image->debug : NULL;
}

static bool open_full_table(const struct pf_image *image, struct pf_symtab *table)
{
	return (image->debug && pf_symtab_open(image->debug, SHT_SYMTAB, table)) ||
	       pf_symtab_open(image->elf, SHT_SYMTAB, table) ||
	       (image->mini && pf_symtab_open(image->mini, SHT_SYMTAB, table));
}

static void load_mini(struct pf_image *image, struct pf_diag *diag)
{
	struct pf_section section;
	if (!pf_elf_section_named(image->elf, ".gnu_debugdata", &section))
		return;
	struct pf_cursor packed = pf_elf_contents(image->elf, &section);
	if (pf_elf_unpack("its MiniDebugInfo", packed, diag, &image->mini) != PF_ELF_OPEN)
		pf_diag_warn(diag, "the MiniDebugInfo of %s %s; using its dynamic symbols",
			     image->elf->path,
			     pf_is_packed(packed) ? "is damaged" :
						    "is damaged, or this build lacks liblzma");
}

static void describe_files(struct pf_image *image)
{
	struct pf_symtab table;
	const struct pf_elf *dwarf = file_with_dwarf(image, "info");
	bool full = open_full_table(image, &table);
	if (full) {
		image->excuse = (struct pf_excuse){ "no symbol covers the address",
						    "build it with -g, and strip no symbols" };
		pf_buf_printf(&image->source, "symtab of %s", table.elf->path);
	} else if (image->go.count) {
		image->excuse =
			(struct pf_excuse){ "its C code is stripped",
					    "link it without -ldflags=-s, and do not strip it" };
		pf_buf_printf(&image->source, ".gopclntab of %s", image->elf->path);
	} else if (pf_symtab_open(image->elf, SHT_DYNSYM, &table)) {
		image->excuse = (struct pf_excuse){ PF_REASON_STRIPPED, GET_DEBUG_FILE };
		pf_buf_printf(&image->source, "dynsym of %s", image->elf->path);
	} else {
		image->excuse = (struct pf_excuse){ PF_REASON_STRIPPED, GET_DEBUG_FILE };
		pf_buf_printf(&image->source, "no symbols in %s", image->elf->path);
	}
	if (dwarf)
		pf_buf_printf(&image->source, ", DWARF of %s", dwarf->path);
	else if (image->go.count && full)
		pf_buf_add_string(&image->source, ", its .gopclntab");
}

static bool is_small(const struct pf_elf *elf)
{
	return elf->mapped && elf->size <= MAX_SMALL_SIZE;
}

static bool load_files(struct pf_image *image, struct pf_diag *diag)
{
	struct pf_symtab table;
	if (!open_full_table(image, &table) || !pf_elf_has_dwarf(image->elf, "info"))
		image->debug = pf_search_debug_file(&image->search, image->elf, image->path, diag);
	if (!open_full_table(image, &table))
		load_mini(image, diag);
	pf_go_table_open(image->elf, &image->go);
	image->can_fold = pf_twins_can_be_folded(image->debug ?: image->elf);
	describe_files(image);
	/* Go's table is read without the lock. */
	image->is_small = is_small(image->elf) && (!image->debug || is_small(image->debug)) &&
			  !image->mini && !image->go.count;
	return !image->source.failed;
}

static bool load_symbols(struct pf_image *image)
{
	struct pf_symtab full = { 0 }, dynamic;
	bool has_full = open_full_table(image, &full), done = true;
	if (has_full)
		done = pf_symtab_collect(&full, image->elf, &image->symbols);
	else
		done = pf_go_table_collect(&image->go, &image->symbols);
	/* A full table repeats the dynamic one, unless it has been pared down. */
	if (done && pf_symtab_open(image->elf, SHT_DYNSYM, &dynamic) &&
	    (!has_full || full.elf == image->mini || full.count <= dynamic.count))
		done = pf_symtab_collect(&dynamic, image->elf, &image->symbols);
	return pf_symtab_finish(image->elf, &image->symbols) && done;
}

static struct pf_inlines *load_inlines(struct pf_image *image, bool positions, struct pf_diag *diag)
{
	const struct pf_elf *elf = file_with_dwarf(image, "info");
	if (!elf)
		return NULL;
	/* Skeletons keep their addresses in .debug_addr. */
	if (!image->package && pf_elf_has_dwarf(elf, "addr"))
		image->package = pf_search_package(&image->search, image->elf, image->debug,
						   image->path, diag);
	return pf_inlines_create(&image->search, elf, image->package ? image->package->path : NULL,
				 &image->symbols, positions, diag);
}

bool pf_image_has_ada(struct pf_image *image)
{
	struct pf_symtab table;
	if (!image->sought_ada)
		image->has_ada = (open_full_table(image, &table) ||
				  pf_symtab_open(image->elf, SHT_DYNSYM, &table)) &&
				 pf_symtab_mentions(&table, "__gnat_");
	image->sought_ada = true;
	return image->has_ada;
}

/* False when memory runs out. */
static bool load(struct pf_image *image, enum pf_image_part part, struct pf_diag *diag)
{
	const struct pf_elf *elf;
	switch (part) {
	case PF_PART_FILES:
		return load_files(image, diag);
	case PF_PART_SYMBOLS:
		return load_symbols(image);
	case PF_PART_STUBS:
		return pf_plt_load(image->elf, &image->symbols, &image->stubs);
	case PF_PART_FUNCTIONS:
		return pf_eh_frame_functions(image->elf, &image->functions);
	case PF_PART_EH_FRAME:
		errno = 0;
		if (!image->elf->hollow)
			image->eh_frame = dwarf_getcfi_elf(image->elf->handle);
		return errno != ENOMEM;
	case PF_PART_DEBUG_FRAME:
		if ((elf = file_with_dwarf(image, "frame")))
			image->debug_frame =
				pf_dwarf_create(&image->search, elf, NULL, PF_DWARF_FRAMES, diag);
		return true;
	case PF_PART_INLINES:
		image->inlines = load_inlines(image, false, diag);
		return true;
	default:
		image->positions = load_inlines(image, true, diag);
		return true;
	}
}

void pf_binary_need(struct pf_binary *binary, enum pf_image_part part, struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	struct pf_memo *memo = &image->memos[part];
	if (!image->loaded[part] && !load(image, part, &memo->diag))
		pf_diag_nomem(&memo->diag);
	image->loaded[part] = true;
	pf_memo_tell(memo, diag, &binary->told[part]);
}
