/* The node's cache. Only root can make one that is trusted, so some tests need root. */
#include "suite.h"

#include "gather/topology/cache.h"
#include "gather/topology/discover.h"
#include "gather/topology/serialize.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];
static const char *file;

static void make_folder(void)
{
    strcpy(folder, "/tmp/fabprep-cache-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    file = fp_format(arena, "%s/" FP_CACHE_FILE, folder);
}

/* Fails if a draft is left behind. */
static void remove_folder(void)
{
    unlink(file);
    ck_assert_int_eq(rmdir(folder), 0);
}

static struct fp_layout this_node(unsigned flags)
{
    struct fp_layout layout = {0};
    ck_assert_int_eq(fp_discover_node(arena, flags, &layout, NULL), 0);
    return layout;
}

static void write_file(const char *image, size_t size)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    ck_assert_int_eq(write(fd, image, size), (ssize_t)size);
    close(fd);
}

START_TEST(discovery_sees_the_whole_node_and_leaves_the_caller_alone)
{
    cpu_set_t one, after;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    setenv("HWLOC_SYNTHETIC", "pu:1237", 1);
    ck_assert_int_eq(this_node(0).cpu_count, sysconf(_SC_NPROCESSORS_ONLN));
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert(CPU_EQUAL(&one, &after));
    ck_assert_str_eq(getenv("HWLOC_SYNTHETIC"), "pu:1237");
}
END_TEST

START_TEST(an_image_is_read_only_when_whole)
{
    struct fp_layout layout = this_node(FP_DISCOVER_APART), copy = {0};
    *FP_APPEND(arena, layout.cards, layout.card_count) =
        (struct fp_card){FP_CARD_AMD, {0, 1}, "0000:01:00.0", "name", "0/"};
    size_t size, copy_size;
    char *image = fp_image_write(arena, &layout, "key", &size);
    ck_assert(!fp_image_read(arena, image, size, "another key", &copy));
    for (size_t i = 0; i < size; i++) {
        ck_assert_msg(!fp_image_read(arena, image, i, "key", &copy), "cut at %zu", i);
        image[i] ^= 1;
        ck_assert_msg(!fp_image_read(arena, image, size, "key", &copy), "changed at %zu", i);
        image[i] ^= 1;
    }
    ck_assert(fp_image_read(arena, image, size, "key", &copy));
    ck_assert_str_eq(copy.cards[0].bridges, "0/");
    const char *again = fp_image_write(arena, &copy, "key", &copy_size);
    ck_assert(copy_size == size && memcmp(again, image, size) == 0);
}
END_TEST

START_TEST(a_user_cannot_make_the_cache)
{
    if (geteuid() == 0)
        ck_assert_int_eq(seteuid(1), 0);
    make_folder();
    struct fp_error err;
    ck_assert_int_eq(fp_layout_refresh_cache(arena, folder, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "only root"));
    remove_folder();
    ck_assert_int_eq(seteuid(getuid()), 0);
}
END_TEST

enum harm { FOREIGN, WRITABLE, CUT_SHORT, STALE, FIFO, HARMS };

static void do_harm(enum harm harm)
{
    struct fp_layout layout = this_node(0);
    size_t size;
    const char *image = fp_image_write(arena, &layout, "an earlier boot", &size);
    if (harm == FOREIGN)
        ck_assert_int_eq(chown(file, 1, 1), 0);
    else if (harm == WRITABLE)
        ck_assert_int_eq(chmod(file, 0664), 0);
    else if (harm == CUT_SHORT)
        ck_assert_int_eq(truncate(file, 50), 0);
    else if (harm == STALE)
        write_file(image, size);
    else
        ck_assert(unlink(file) == 0 && mkfifo(file, 0644) == 0);
}

START_TEST(a_bad_cache_is_ignored_and_replaced)
{
    struct fp_layout layout = {0};
    make_folder();
    ck_assert_int_eq(fp_layout_refresh_cache(arena, folder, NULL), 0);
    ck_assert(fp_cache_load(arena, folder, &layout));
    do_harm((enum harm)_i);
    ck_assert(!fp_cache_load(arena, folder, &layout));
    ck_assert_int_eq(fp_layout_refresh_cache(arena, folder, NULL), 0);
    ck_assert(fp_cache_load(arena, folder, &layout));
    ck_assert_int_eq(layout.cpu_count, this_node(0).cpu_count);
    remove_folder();
}
END_TEST

START_TEST(a_short_write_leaves_nothing)
{
    struct rlimit before;
    make_folder();
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, before.rlim_max});
    int result = fp_layout_refresh_cache(arena, folder, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(result, -1);
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

START_TEST(root_writes_into_no_folder_of_others)
{
    make_folder();
    chmod(folder, 01777);
    ck_assert_int_eq(fp_layout_refresh_cache(arena, folder, NULL), -1);
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, discovery_sees_the_whole_node_and_leaves_the_caller_alone);
    tcase_add_test(tests, an_image_is_read_only_when_whole);
    tcase_add_test(tests, a_user_cannot_make_the_cache);
    if (geteuid() != 0)
        return;
    tcase_add_loop_test(tests, a_bad_cache_is_ignored_and_replaced, 0, HARMS);
    tcase_add_test(tests, a_short_write_leaves_nothing);
    tcase_add_test(tests, root_writes_into_no_folder_of_others);
}
