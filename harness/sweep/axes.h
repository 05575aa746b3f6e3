/* The networks and CPU speeds of a sweep, in the order given. Axes own all that they point to. */
#pragma once

#include "proxy/conditions.h"

/* The two networks that are no preset: the archive's, and the one that other flags describe. */
#define AXES_RECORDED "recorded"
#define AXES_CUSTOM "custom"

enum { AXES_MAX_CPUS = 6, AXES_MAX_CPU = 20 };

typedef struct {
    GPtrArray *networks; /* char *, lower case */
    GArray *cpus;        /* double */
} Axes;

Axes *axes_new(void);
void axes_free(Axes *axes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Axes, axes_free)

/* Each refuses what is there already, or out of range. */
bool axes_add_network(Axes *axes, const char *name, GError **error);
bool axes_add_cpu(Axes *axes, double factor, GError **error);

bool axes_is_preset(const char *network);
