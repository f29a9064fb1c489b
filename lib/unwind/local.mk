lib_libcore_la_SOURCES += \
	lib/perfdata/tracing.c \
	lib/perfdata/tracing.h \
	lib/perfdata/tracing_field.c \
	lib/unwind/cfi.c \
	lib/unwind/cfi.h \
	lib/unwind/expression.c \
	lib/unwind/guess.c \
	lib/unwind/machine.c \
	lib/unwind/machine.h \
	lib/unwind/quirks.c \
	lib/unwind/rule.h \
	lib/unwind/step.c
