lib_libcore_la_SOURCES += \
	lib/symbols/binary.c \
	lib/symbols/binary.h \
	lib/symbols/cache.c \
	lib/symbols/debuginfod.c \
	lib/symbols/debuginfod.h \
	lib/symbols/demangle.c \
	lib/symbols/demangle.h \
	lib/symbols/demangle_schemes.c \
	lib/symbols/demangle_schemes.h \
	lib/symbols/die.h \
	lib/symbols/die_names.c \
	lib/symbols/die_names.h \
	lib/symbols/die_tree.c \
	lib/symbols/die_tree.h \
	lib/symbols/dwarf.c \
	lib/symbols/dwarf.h \
	lib/symbols/eh_frame.c \
	lib/symbols/eh_frame.h \
	lib/symbols/elf.c \
	lib/symbols/elf.h \
	lib/symbols/go_calls.c \
	lib/symbols/go_calls.h \
	lib/symbols/go_table.c \
	lib/symbols/go_table.h \
	lib/symbols/host.c \
	lib/symbols/host.h \
	lib/symbols/iberty.h \
	lib/symbols/image.c \
	lib/symbols/image.h \
	lib/symbols/inlines.c \
	lib/symbols/inlines.h \
	lib/symbols/inode.c \
	lib/symbols/inode.h \
	lib/symbols/kallsyms.c \
	lib/symbols/kallsyms.h \
	lib/symbols/kernel.c \
	lib/symbols/kernel.h \
	lib/symbols/kernel_module.c \
	lib/symbols/kernel_source.c \
	lib/symbols/kernel_state.h \
	lib/symbols/memo.c \
	lib/symbols/memo.h \
	lib/symbols/open_images.c \
	lib/symbols/open_images.h \
	lib/symbols/plt.c \
	lib/symbols/plt.h \
	lib/symbols/probe.c \
	lib/symbols/probe.h \
	lib/symbols/ranges.c \
	lib/symbols/ranges.h \
	lib/symbols/search.h \
	lib/symbols/search_binary.c \
	lib/symbols/search_debug.c \
	lib/symbols/split_dwarf.c \
	lib/symbols/split_dwarf.h \
	lib/symbols/symbol.c \
	lib/symbols/symbol.h \
	lib/symbols/symtab.c \
	lib/symbols/symtab.h \
	lib/symbols/twins.c \
	lib/symbols/twins.h \
	lib/symbols/unpack.c \
	lib/symbols/unpack.h

CLI_TESTS += \
	tests/cli/debuginfo.sh \
	tests/cli/kernel_symbols.sh \
	tests/cli/languages.sh \
	tests/cli/symbols.sh

TEST_HELPERS += tests/helpers/symbolize
tests_helpers_symbolize_LDADD = lib/libcore.la

EXTRA_DIST += \
	tests/cli/symbols_lib.sh \
	tests/helpers/serve_files.js \
	tests/programs/sym_inline.c \
	tests/programs/sym_inline.rs \
	tests/programs/sym_names.cc \
	tests/programs/sym_plt.c \
	tests/programs/sym_shapes.s \
	tests/programs/sym_twins.c

UNIT_TESTS += tests/unit/symbols

FUZZ_TARGETS += \
	tests/fuzz/demangle \
	tests/fuzz/elf \
	tests/fuzz/kallsyms
tests_fuzz_demangle_LDADD = $(FUZZ_LDADD)
tests_fuzz_elf_LDADD = $(FUZZ_LDADD)
tests_fuzz_kallsyms_LDADD = $(FUZZ_LDADD)

dist_doc_DATA += docs/symbols.md
