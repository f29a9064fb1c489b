lib_libcore_la_SOURCES += \
	lib/folder/folder.c \
	lib/folder/folder.h \
	lib/folder/guard.c \
	lib/folder/manifest.c \
	lib/folder/manifest.h \
	lib/folder/recordings.c \
	lib/folder/waits.c \
	lib/folder/waits.h
