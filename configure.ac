AC_PREREQ([2.69])
AC_INIT([fabprep], [1.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT([disable-static pic-only])
PKG_INSTALLDIR

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([JSON], [json-c >= 0.13])
PKG_CHECK_MODULES([ELF], [libelf])
dnl Only the headers: the probe loads the job's own libfabric.
PKG_CHECK_MODULES([FABRIC], [libfabric])
AC_ARG_WITH([squashfs], [AS_HELP_STRING([--without-squashfs],
    [read no SIF or squashfs images, even where libsquashfs has its headers])])
dnl Only the headers again: the library is loaded when an image is opened.
AS_IF([test "$with_squashfs" != no], [AC_CHECK_HEADERS([sqfs/super.h], [],
    [AS_IF([test "$with_squashfs" = yes], [AC_MSG_ERROR([--with-squashfs needs the headers of libsquashfs])])])])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
FP_SLURM

FP_ADD_CFLAGS([-std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes])
FP_ADD_CFLAGS([-fstack-protector-strong -fstack-clash-protection -fcf-protection])
FP_ADD_CFLAGS([-mbranch-protection=standard -ffunction-sections -fdata-sections])
FP_INITIALIZER_WARNING
FP_LDFLAGS="-Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack -Wl,--as-needed -Wl,--gc-sections"
FP_FEWER_SEGMENTS

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [FP_CFLAGS="$FP_CFLAGS -Werror"])

AC_ARG_ENABLE([fuzzing],
    [AS_HELP_STRING([--enable-fuzzing], [link the fuzz targets with libFuzzer; needs CC=clang])])
AS_IF([test "$enable_fuzzing" = yes],
    [enable_sanitizers=yes; FP_CFLAGS="$FP_CFLAGS -fsanitize=fuzzer-no-link"])
AM_CONDITIONAL([FUZZING], [test "$enable_fuzzing" = yes])
AC_SUBST([FUZZER_LIBS], [-fsanitize=fuzzer])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [FP_CFLAGS="$FP_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"
     AC_DEFINE([FP_SANITIZED], [1], [Built with ASan and UBSan])],
    [FP_FORTIFY])

AC_ARG_ENABLE([static-prolog], [AS_HELP_STRING([--disable-static-prolog],
    [link task-prolog and rank-agent dynamically, which a job's LD_PRELOAD can break])])
AS_IF([test "$enable_static_prolog" != no && test "$enable_sanitizers" != yes],
    [fp_static=yes], [fp_static=no])
AM_CONDITIONAL([STATIC_PROLOG], [test "$fp_static" = yes])
FP_MUSL

AC_SUBST([FP_CFLAGS])
AC_SUBST([FP_CPPFLAGS])
AC_SUBST([FP_LDFLAGS])
AC_CONFIG_FILES([Makefile fabprep.pc:lib/api/fabprep.pc.in])
AC_OUTPUT
