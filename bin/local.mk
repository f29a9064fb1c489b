noinst_LTLIBRARIES += bin/libcli.la
bin_libcli_la_SOURCES = \
	bin/bus_error.c \
	bin/bus_error.h \
	bin/cli.c \
	bin/cli.h \
	bin/convert.c \
	bin/convert.h \
	bin/help.c \
	bin/help.h \
	bin/messages.c \
	bin/reading.c \
	bin/reading.h \
	bin/terminal.c \
	bin/terminal.h
COMMAND_LDADD = bin/libcli.la lib/libcore.la $(STATIC_COMMANDS)

bin_PROGRAMS += bin/collapse-stacks bin/flamegraph
bin_collapse_stacks_LDADD = $(COMMAND_LDADD)
bin_flamegraph_LDADD = $(COMMAND_LDADD)

dist_man_MANS += docs/collapse-stacks.1 docs/flamegraph.1
EXTRA_DIST += bin/perfflame.bash
CLI_TESTS += tests/cli/commands.sh tests/cli/install.sh tests/cli/memory.sh
EXTRA_DIST += tests/programs/scarce_memory.c

# Bash loads a completion from the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for command in $(notdir $(bin_PROGRAMS)); do \
		$(INSTALL_DATA) $(srcdir)/bin/perfflame.bash '$(DESTDIR)$(completiondir)'/$$command || exit; \
	done

uninstall-local:
	for command in $(notdir $(bin_PROGRAMS)); do rm -f '$(DESTDIR)$(completiondir)'/$$command; done
