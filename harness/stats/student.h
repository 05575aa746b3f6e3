/* Student's t distribution. */
#pragma once

#include <glib.h>

/* The value that |t| passes with the chance `risk`. `freedom` is at least 1. */
double student_critical(guint freedom, double risk);
