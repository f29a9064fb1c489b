AC_PREREQ([2.69])
AC_INIT([perfflame], [0.2.0])
AC_CONFIG_SRCDIR([lib/perfflame.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([dlopen], [dl])
dnl GNU libiconv's header, as conda has it, hides the C library's and renames the functions.
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <iconv.h>], [iconv_open("", "");])], [], [LIBS="$LIBS -liconv"])
LIBS="-lm $LIBS"

dnl musl gives a thread 128 KiB of stack unless the program asks for more. The demanglers and libdw
dnl recurse, and expect the 8 MiB that glibc gives.
AC_CHECK_DECL([__GLIBC__], [], [LDFLAGS="$LDFLAGS -Wl,-z,stack-size=8388608"], [#include <limits.h>])

AC_ARG_ENABLE([static-commands],
	[AS_HELP_STRING([--enable-static-commands], [link the commands so that they need no library to run])])
AS_IF([test "x$enable_static_commands" = xyes], [
	AS_IF([test "x$with_libdebuginfod" = xyes], [AC_MSG_ERROR([static commands cannot load libdebuginfod])])
	with_libdebuginfod=no
	PKG_CONFIG="$PKG_CONFIG --static"
	AC_SUBST([STATIC_COMMANDS], [-all-static])])

PKG_CHECK_MODULES([DEPS], [libelf libdw >= 0.176 libpcre2-8 >= 10.34 libzstd zlib jansson], [],
	[AC_MSG_ERROR([$DEPS_PKG_ERRORS
Run ./quickstart to install the packages that are needed.])])
AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is missing: install libxxhash-dev])])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangle=yes; break])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [DEPS_LIBS="$DEPS_LIBS -liberty"], [have_demangle=])
AS_IF([test -z "$have_demangle"], [AC_MSG_ERROR([libiberty is missing: install libiberty-dev])])

dnl PF_OPTIONAL(NAME, name, what is lost without it, a test that sets found=yes)
AC_DEFUN([PF_OPTIONAL], [
	AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [build without $3])])
	found=no
	AS_IF([test "x$with_$2" != xno], [$4])
	AS_IF([test $found = yes], [AC_DEFINE([HAVE_$1], [1], [Support for $3.])],
		[test "x$with_$2" = xyes], [AC_MSG_ERROR([--with-$2 was given, but $2 is missing])],
		[missing="$missing
  no $2: built without $3"])
	AM_CONDITIONAL([HAVE_$1], [test $found = yes])
	AC_SUBST([HAVE_$1], [$found])
])

missing=
PF_OPTIONAL([TRACEEVENT], [libtraceevent], [tracepoint fields],
	[PKG_CHECK_MODULES([TRACEEVENT], [libtraceevent], [found=yes], [:])])
PF_OPTIONAL([LZMA], [liblzma], [MiniDebugInfo],
	[PKG_CHECK_MODULES([LZMA], [liblzma], [found=yes], [:])])
dnl Only its header is needed: the library and its network stack are loaded on request.
PF_OPTIONAL([DEBUGINFOD], [libdebuginfod], [--debuginfod],
	[AC_CHECK_HEADER([elfutils/debuginfod.h], [found=yes])])
PF_OPTIONAL([CHECK], [check], [the unit tests],
	[PKG_CHECK_MODULES([CHECK], [check], [found=yes], [:])])
AC_ARG_VAR([JAVA_HOME], [the JDK whose headers build the JVM agent])
PF_OPTIONAL([JDK], [jdk], [the JVM agent], [
	AC_MSG_CHECKING([for jvmti.h])
	javac=$(readlink -f "$(command -v javac)")
	for jdk in "$JAVA_HOME" "${javac%/bin/javac}" /usr/lib/jvm/*; do
		if test -f "$jdk/include/jvmti.h"; then
			found=yes
			AC_SUBST([JDK_CFLAGS], ["-isystem $jdk/include -isystem $jdk/include/linux"])
			break
		fi
	done
	AC_MSG_RESULT([$found])])

AC_CONFIG_FILES([Makefile perfflame.pc:lib/perfflame.pc.in])
AC_OUTPUT
AS_IF([test -n "$missing"], [AC_MSG_WARN([optional dependencies are missing:$missing])])
