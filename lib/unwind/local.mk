lib_libcore_la_SOURCES += \
	lib/unwind/cfi.h \
	lib/unwind/machine.c \
	lib/unwind/machine.h
