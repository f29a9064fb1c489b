lib_libcore_la_SOURCES += \
	lib/tasks/batch.c \
	lib/tasks/batch.h \
	lib/tasks/depth_limit.c \
	lib/tasks/depth_limit.h \
	lib/tasks/fields.c \
	lib/tasks/fields.h \
	lib/tasks/first_waits.c \
	lib/tasks/first_waits.h \
	lib/tasks/intake.h \
	lib/tasks/losses.c \
	lib/tasks/losses.h \
	lib/tasks/mappings.c \
	lib/tasks/modules.c \
	lib/tasks/modules.h \
	lib/tasks/moved_text.c \
	lib/tasks/moved_text.h \
	lib/tasks/recorder_notes.c \
	lib/tasks/recorder_notes.h \
	lib/tasks/records.c \
	lib/tasks/samples.c \
	lib/tasks/space.c \
	lib/tasks/space.h \
	lib/tasks/switches.c \
	lib/tasks/tasks.c \
	lib/tasks/tasks.h \
	lib/tasks/wait_plan.c \
	lib/tasks/wait_plan.h
