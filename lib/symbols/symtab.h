/* Reading ELF symbol tables into a table of symbols, whose names stay in the files. */
#pragma once

#include "symbols/elf.h"
#include "symbols/symbol.h"

/* One ELF symbol table, as bytes. */
struct pf_symtab {
	const struct pf_elf *elf;
	struct pf_cursor entries, versions;
	struct pf_cursor names; /* Its last byte is a NUL. */
	size_t count;
	bool dynamic;
};

/* Finds the table of @type, SHT_SYMTAB or SHT_DYNSYM. False if it is absent, empty or damaged. */
bool pf_symtab_open(const struct pf_elf *elf, uint32_t type, struct pf_symtab *table);
/* The name of entry @index, or NULL if it has none. */
const char *pf_symtab_name(const struct pf_symtab *table, size_t index);
/* The value of the first symbol called @name, whatever it stands for. */
bool pf_symtab_value(const struct pf_symtab *table, const char *name, uint64_t *value);
/* Whether @text is a part of any name in the table, defined or not. */
bool pf_symtab_mentions(const struct pf_symtab *table, const char *text);
/* Whether @section holds PLT stubs of a machine that plt.h knows. Its symbols are left out. */
bool pf_section_has_stubs(const struct pf_elf *elf, const struct pf_section *section);
/* Adds the symbols of code, for the loaded image @code. False when memory runs out. */
bool pf_symtab_collect(const struct pf_symtab *table, const struct pf_elf *code,
		       struct pf_ranges *symbols);
/* Makes the collected symbols ready for pf_symbol_find(). False when memory runs out. */
bool pf_symtab_finish(const struct pf_elf *code, struct pf_ranges *symbols);
