noinst_LTLIBRARIES += bin/libcli.la
bin_libcli_la_SOURCES = \
	bin/cli.c \
	bin/cli.h \
	bin/convert.c \
	bin/convert.h \
	bin/messages.c \
	bin/reading.c \
	bin/reading.h
COMMAND_LDADD = bin/libcli.la lib/libcore.la

bin_PROGRAMS += bin/collapse-stacks bin/flamegraph
bin_collapse_stacks_LDADD = $(COMMAND_LDADD)
bin_flamegraph_LDADD = $(COMMAND_LDADD)
