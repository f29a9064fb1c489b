lib_libcore_la_SOURCES += \
	lib/jit/code_name.c \
	lib/jit/code_name.h \
	lib/jit/code_table.c \
	lib/jit/code_table.h \
	lib/jit/java_name.c \
	lib/jit/java_name.h \
	lib/jit/java_parse.c \
	lib/jit/java_type.h \
	lib/jit/jit.c \
	lib/jit/jitdump.c \
	lib/jit/name_pool.h \
	lib/jit/perf_map.c \
	lib/jit/process.c \
	lib/jit/process.h \
	lib/jit/side_file.c \
	lib/jit/side_file.h \
	lib/jit/side_search.c \
	lib/jit/source.h
