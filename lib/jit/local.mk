lib_libcore_la_SOURCES += \
	lib/jit/code_name.c \
	lib/jit/code_name.h \
	lib/jit/code_table.c \
	lib/jit/code_table.h \
	lib/jit/java_name.c \
	lib/jit/java_name.h \
	lib/jit/java_parse.c \
	lib/jit/java_type.h
