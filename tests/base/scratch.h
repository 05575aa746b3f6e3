/* A temporary folder for each test, which is its working directory. */
#pragma once

#include "base/files.h"
#include "check.h"

#include <stdlib.h>
#include <unistd.h>

static inline int scratch_enter(void **state)
{
    g_autofree char *folder = g_dir_make_tmp("reprise-test-XXXXXX", NULL);
    *state = folder ? realpath(folder, NULL) : NULL;
    return folder ? chdir(folder) : -1;
}

static inline int scratch_leave(void **state)
{
    g_autofree char *folder = *state;
    return chdir("/") == 0 && files_remove_tree(folder) ? 0 : -1;
}

/* `*state` is the folder's absolute path. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

static inline void scratch_write(const char *path, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static inline char *scratch_read(const char *path)
{
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* For a string that the caller would have to free. */
#define assert_new_string(text, expected)       \
    do {                                        \
        g_autofree char *text_ = (text);        \
        assert_non_null(text_);                 \
        assert_string_equal(text_, (expected)); \
    } while (0)

/* Checks that there is an error, of one line, that holds `part`. Clears it. */
#define assert_error_says(error, part)                              \
    do {                                                            \
        assert_contains((error) ? (error)->message : NULL, (part)); \
        assert_null(strchr((error) ? (error)->message : "", '\n')); \
        g_clear_error(&(error));                                    \
    } while (0)
