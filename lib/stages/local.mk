lib_libcore_la_SOURCES += \
	lib/stages/callers.c \
	lib/stages/callers.h \
	lib/stages/choose.c \
	lib/stages/finish.c \
	lib/stages/label.c \
	lib/stages/labelled.c \
	lib/stages/labelled.h \
	lib/stages/reshape.c \
	lib/stages/sink.c \
	lib/stages/sink.h \
	lib/stages/stage.h \
	lib/stages/stitch.c \
	lib/stages/stitch.h \
	lib/stages/sum.c \
	lib/stages/waits.c \
	lib/stages/waits.h
