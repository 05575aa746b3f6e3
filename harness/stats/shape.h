/* What a mean and an interval hide. Each function takes a GArray of double, and heeds nothing closer than `least`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double usual; /* the median */
    double reach; /* a value further from that is an outlier */
} Fence;

/* `sigmas` is the reach in standard deviations, as the bulk of the values shows them. */
Fence shape_fence(const GArray *values, double sigmas, double least);

typedef struct {
    double low, high; /* the means */
    guint low_count, high_count;
} Humps;

/* Whether the values fall into two groups, of two or more each, with clear space between. */
bool shape_find_humps(const GArray *values, double least, Humps *humps);
