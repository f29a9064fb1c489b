# Saved profiles, and the frames at full detail that they hold.
lib_libcore_la_SOURCES += \
	lib/profile/view.c \
	lib/profile/view.h
