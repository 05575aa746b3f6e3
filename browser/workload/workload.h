/* What a user does on a loaded page: named phases of steps. docs/workloads.md describes the file that it is read from.
 * A Workload owns all that it points to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    STEP_SCROLL,  /* turns the wheel by `distance_px` at `speed_px_s` */
    STEP_REVERSE, /* turns it down and up again by `distance_px` at `speed_px_s` */
    STEP_JUMP,    /* goes at once to `place` */
    STEP_HOVER,   /* moves the pointer onto `selector` */
    STEP_CLICK,
    STEP_TYPE,   /* `text`, key by key, into `selector` or else into what has the focus */
    STEP_KEY,    /* presses `text`, such as "Enter" or "Control+a"; see keys.h */
    STEP_WAIT,   /* until `selector` is visible, or with `gone` until it is not */
    STEP_PAUSE,  /* for `duration_ms` */
    STEP_ASSERT, /* that the JavaScript `expression` is true, or that `selector` matches, with `text` and `count` */
} StepKind;

/* JUMP_ENDS is the bottom and the top in turn. */
typedef enum { JUMP_TOP, JUMP_BOTTOM, JUMP_ENDS, JUMP_OFFSET, JUMP_ELEMENT } JumpPlace;

/* What a step does not use is NULL or 0. The reader has filled in the defaults. */
typedef struct {
    StepKind kind;
    char *selector;
    char *scroller; /* the selector of what scrolls; NULL for what a wheel in the middle of the page would scroll */
    char *text;
    char *expression;
    double distance_px; /* negative is up; INFINITY is to the end. With JUMP_OFFSET, from the top */
    bool stops_at_end;  /* a shorter way than `distance_px` is no fault */
    double speed_px_s;
    JumpPlace place;
    double duration_ms; /* of a pause; for other steps how long an element or a truth may take to come */
    int count;          /* -1: one or more */
    bool gone;
    guint times; /* at least 1 */
} Step;

typedef struct {
    char *name;
    GArray *steps;          /* Step */
    bool is_measured;       /* false for one that only prepares the page */
    bool height_may_change; /* as when a list grows while it is scrolled */
} Phase;

typedef struct {
    char *name;     /* for messages: the file's path, or the name of a built-in one */
    GArray *phases; /* Phase */
} Workload;

/* With no phases. Its arrays free what their items own. */
Workload *workload_new(const char *name);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Adds an empty, measured phase. The pointer holds until the next is added. */
Phase *workload_add_phase(Workload *workload, const char *name);

/* The step's word in the file, such as "click". */
const char *step_kind_name(StepKind kind);
