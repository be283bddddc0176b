dnl FP_ADD_CFLAGS(FLAG...): adds to FP_CFLAGS those flags that the compiler takes.
AC_DEFUN([FP_ADD_CFLAGS], [
    fp_saved_CFLAGS=$CFLAGS
    for fp_flag in $1; do
        CFLAGS="$fp_saved_CFLAGS -Werror $fp_flag"
        AC_MSG_CHECKING([whether $CC takes $fp_flag])
        AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int unused;]])],
            [AC_MSG_RESULT([yes]); FP_CFLAGS="$FP_CFLAGS $fp_flag"], [AC_MSG_RESULT([no])])
    done
    CFLAGS=$fp_saved_CFLAGS
])

dnl FP_INITIALIZER_WARNING: gcc 8 warns of omitted members where a designated one holds a {0}.
AC_DEFUN([FP_INITIALIZER_WARNING], [
    fp_saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror=missing-field-initializers"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[struct inner { int a, b; }; struct outer { struct inner *in; int c; };]],
        [[struct outer out = {.in = &(struct inner){0}}; return out.c;]])],
        [], [FP_CFLAGS="$FP_CFLAGS -Wno-missing-field-initializers"])
    CFLAGS=$fp_saved_CFLAGS
])

dnl FP_FORTIFY: turns on _FORTIFY_SOURCE, unless the builder has chosen or does not optimise.
AC_DEFUN([FP_FORTIFY], [
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__
#error not wanted
#endif
extern int unused;]])], [FP_CPPFLAGS="$FP_CPPFLAGS -D_FORTIFY_SOURCE=2"])
])

dnl FP_FEWER_SEGMENTS: slurmstepd copies each of the plugin's mappings for every task that it forks.
AC_DEFUN([FP_FEWER_SEGMENTS], [
    fp_saved_LDFLAGS=$LDFLAGS
    FP_PLUGIN_LDFLAGS=-Wl,-z,noseparate-code
    LDFLAGS="$LDFLAGS $FP_PLUGIN_LDFLAGS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [])], [], [FP_PLUGIN_LDFLAGS=])
    LDFLAGS=$fp_saved_LDFLAGS
    AC_SUBST([FP_PLUGIN_LDFLAGS])
])

dnl FP_MUSL: whether $CC can build a static PIE with musl, which musl-gcc's own flags cannot ask for.
AC_DEFUN([FP_MUSL], [
    AC_ARG_WITH([musl], [AS_HELP_STRING([--without-musl],
        [link rank-agent with the usual libc, even where musl-gcc would make it start faster])])
    FP_MUSL_CC="env 'REALGCC=$CC' musl-gcc $CFLAGS"
    FP_MUSL_FLAGS="-fPIE -pie -nostartfiles -Wl,-static,--no-dynamic-linker,--build-id -l:rcrt1.o"
    AC_MSG_CHECKING([whether to link rank-agent with musl])
    fp_musl=no
    AS_IF([test "$with_musl" != no && test "$fp_static" = yes && test "$cross_compiling" != yes], [
        AC_LANG_CONFTEST([AC_LANG_SOURCE([[#include <stdio.h>
int main(void) { return fflush(stdout); }]])])
        AS_IF([(eval "$FP_MUSL_CC $FP_CFLAGS $FP_LDFLAGS $FP_MUSL_FLAGS -o conftest conftest.c" &&
                ./conftest) >&AS_MESSAGE_LOG_FD 2>&1], [fp_musl=yes])
        rm -f conftest conftest.c])
    AC_MSG_RESULT([$fp_musl])
    AS_IF([test "$with_musl$fp_musl" = yesno],
        [AC_MSG_ERROR([--with-musl needs a musl-gcc that works with $CC; see config.log])])
    AM_CONDITIONAL([WITH_MUSL], [test "$fp_musl" = yes])
    AC_SUBST([FP_MUSL_CC])
    AC_SUBST([FP_MUSL_FLAGS])
])

dnl FP_SLURM: finds spank.h, and the release that the plugin will be tied to.
AC_DEFUN([FP_SLURM], [
    AC_ARG_WITH([slurm], [AS_HELP_STRING([--with-slurm=DIR],
        [Slurm's prefix, if it has its own; --without-slurm builds no plugin])])
    SLURM_VERSION=
    AS_IF([test "$with_slurm" != no], [
        AS_CASE([$with_slurm], [""|yes], [], [
            AS_IF([test ! -f "$with_slurm/include/slurm/spank.h"],
                [AC_MSG_ERROR([$with_slurm/include/slurm/spank.h does not exist])])
            SLURM_CPPFLAGS="-I$with_slurm/include"
            SLURM_PREFIX=$with_slurm])
        fp_saved_CPPFLAGS=$CPPFLAGS
        CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
        AC_MSG_CHECKING([for Slurm's release])
        AC_COMPUTE_INT([fp_slurm], [SLURM_VERSION_NUMBER],
            [#include <stdint.h>
             #include <slurm/spank.h>],
            [AC_MSG_ERROR([no slurm/spank.h: install libslurm-dev or slurm-devel, or use --with-slurm=DIR])])
        CPPFLAGS=$fp_saved_CPPFLAGS
        SLURM_RELEASE=$(printf %d.%02d $((fp_slurm >> 16)) $((fp_slurm >> 8 & 255)))
        SLURM_VERSION=$SLURM_RELEASE.$((fp_slurm & 255))
        AC_MSG_RESULT([$SLURM_VERSION])
    ])
    AC_DEFINE_UNQUOTED([FP_SLURM_VERSION], ["$SLURM_VERSION"], [The Slurm built for, or empty])
    AC_DEFINE_UNQUOTED([FP_SLURM_PREFIX], ["$SLURM_PREFIX"], [Slurm's own prefix, or empty])
    AC_SUBST([SLURM_CPPFLAGS])
    AC_SUBST([SLURM_RELEASE])
    AC_SUBST([SLURM_PREFIX])
    AM_CONDITIONAL([WITH_SLURM], [test "$with_slurm" != no])
])
