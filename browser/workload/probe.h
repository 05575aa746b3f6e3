/* Our scripts in a page that a workload is played on. They run in a world of their own, out of reach of the page's
 * scripts and its content security policy. kit.js is what they share; their methods are in the other scripts here. */
#pragma once

#include "browser/tab.h"

/* The domain of an error that says what work the page skipped. */
#define PROBE_REJECTION probe_rejection_domain()
GQuark probe_rejection_domain(void);

/* Sets such an error, and is false. */
bool probe_reject(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    Tab *tab;
    char *object;    /* the id of its methods in the present document; NULL before the first call there */
    bool may_leave;  /* for another document, in which calls then go on; otherwise that is a rejection */
    bool has_left;   /* since the last call */
    bool is_loading; /* another document is on its way */
    guint unhandled; /* input events that the page has yet to handle */
} Probe;

Probe *probe_open(Tab *tab);
void probe_close(Probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_close)

/* Awaits a method, once the page has handled all input. Takes `argument`, which may be NULL; its `timeoutMs` adds to
 * the time after which the page counts as hung, an ERROR_INVALID_LOAD. What the method throws is a rejection. The
 * caller owns the result. */
json_t *probe_call(Probe *probe, const char *method, json_t *argument, GError **error);
bool probe_run(Probe *probe, const char *method, json_t *argument, GError **error);

/* Sends a command of the Input domain without waiting for the page. Takes `params`. */
void probe_send_input(Probe *probe, const char *method, json_t *params);

/* Waits until the page has handled all input, which itself takes `duration_ms`. */
bool probe_await_input(Probe *probe, double duration_ms, GError **error);
