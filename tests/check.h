/* cmocka, after the headers that it expects to come first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                                   \
    do {                                                                              \
        const char *whole_ = (text);                                                  \
        if (!whole_ || !strstr(whole_, (part)))                                       \
            fail_msg("\"%s\" is not in \"%s\"", (part), whole_ ? whole_ : "nothing"); \
    } while (0)

#define assert_near(value, expected, margin)                                                 \
    do {                                                                                     \
        double value_ = (double)(value), expected_ = (double)(expected);                     \
        if (!(value_ >= expected_ - (margin) && value_ <= expected_ + (margin)))             \
            fail_msg("%s is %g, not %g +- %g", #value, value_, expected_, (double)(margin)); \
    } while (0)
