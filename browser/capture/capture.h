/* One page, made to hold still in a browser context of its own: two pictures, and what it shows.
 *
 * Boxes are in the pixels of the pictures, from the page's top left corner. Texts are valid UTF-8 with white space
 * collapsed, and are the page's own: print them with care. No string is NULL unless it says so. What lies in a mask
 * is in no list. A Capture owns all that it points to. */
#pragma once

#include "browser/load.h"

enum {
    CAPTURE_TIMEOUT_MS = 15000, /* for the page to come to rest */
    CAPTURE_HEIGHT_MAX = 16000, /* of the full picture */
    CAPTURE_ELEMENTS_MAX = 4000,
    CAPTURE_LINES_MAX = 20000, /* and names */
    CAPTURE_LIST_MAX = 500,    /* of each other list */
};

typedef struct {
    const char *const *masks; /* CSS selectors for what is painted over; NULL-terminated, or NULL */
    bool phone;               /* heed the page's meta viewport, and have a touch screen */
} CaptureOptions;

typedef struct {
    int x, y, width, height;
} CaptureBox;

/* A line of visible text, as innerText breaks it: inline elements do not split one. */
typedef struct {
    char *text;
    char *selector; /* of the block that it is in */
    CaptureBox box; /* of that block */
    bool moving;    /* it is in one of Capture.moving */
} CaptureLine;

/* A control, landmark, heading or image of Chrome's accessibility tree. */
typedef struct {
    char *role, *name; /* the name may be "" */
    CaptureBox box;    /* empty if unknown */
} CaptureName;

typedef enum { CAPTURE_EXCEPTION, CAPTURE_CONSOLE, CAPTURE_REQUEST_FAILED, CAPTURE_HTTP_STATUS } CaptureErrorKind;

/* Each is listed once. An unhandled rejection is an exception. */
typedef struct {
    CaptureErrorKind kind;
    char *text; /* the message's first line, Chrome's "net::ERR_...", or "HTTP 404" */
    char *url;  /* of the request; else "" */
} CaptureError;

typedef struct {
    char *selector; /* short, and not always unique */
    char *text;     /* its own, not its children's; the first 200 characters */
    CaptureBox box;
    int parent;     /* the index of the nearest ancestor in the list, or -1 */
    bool visible;   /* false for the top of a subtree with display: none, and for what is hidden or transparent */
    json_t *styles; /* property: computed value; the same properties for each element */
    char *fonts;    /* the families that its text is drawn in, with ", " between; NULL if it was not asked */
} CaptureElement;

typedef struct {
    char *selector, *url;
    CaptureBox box;
    int natural_width, natural_height;
    bool broken;
} CaptureImage;

/* A font face that the page has asked for. */
typedef struct {
    char *family, *weight, *style;
    bool loaded; /* else it failed, or never came */
} CaptureFace;

typedef struct {
    CaptureBox box;
    char *text;             /* the first 200 characters */
    char *image;            /* the URL of its picture or poster, or "" */
    char *background_image; /* the computed value, or "" for none */
} CaptureLook;

/* The last largest contentful paint, before any scrolling. */
typedef struct {
    char *tag, *selector; /* "" if Chrome names no element: it was gone at once, or is in a shadow tree */
    double size;
    CaptureLook painted, settled; /* `settled` is empty if it was removed */
    const char *replaced;         /* NULL, or "removed", "text", "image" or "background"; interned */
} CaptureLcp;

typedef struct {
    GBytes *screen; /* PNG of the first screen, before any scrolling */
    GBytes *full;   /* PNG of the page; the same bytes if it has no more to show */
    int height;     /* of the page, with what its main scroller hides; may be more than the picture's */
    char *final_url;
    int status;      /* of the final document */
    char *unsettled; /* why the page was not at rest by the deadline, as a clause; NULL if it was */
    bool truncated;  /* `lines` or `names` reached its limit */
    double ms;       /* that the capture took */

    GArray *lines;   /* CaptureLine */
    GArray *names;   /* CaptureName */
    GArray *errors;  /* CaptureError */
    CaptureLcp *lcp; /* NULL if nothing was painted, or it is in a mask */

    GArray *moving;             /* CaptureBox: what never stops changing, so its pixels and text are chance */
    GArray *masked;             /* CaptureBox */
    GPtrArray *unmatched_masks; /* char *: the selectors that matched nothing */

    GArray *elements; /* CaptureElement, in document order */
    GArray *images;   /* CaptureImage */
    GArray *faces;    /* CaptureFace */
} Capture;

/* Heeds url, cookies, state, headers, block, ignore_lcp, width, height, clock_ms, random_seed, time_zone, languages,
 * empty_service_workers, before_navigation and timeout_ms (0: CAPTURE_TIMEOUT_MS).
 *
 * A page that is blank, has an HTTP error status or never rests is a capture. One that cannot be opened, crashes or
 * hangs fails with ERROR_INVALID_LOAD, and the browser is fit for the next. A mask that is no selector fails with
 * ERROR_FAILED. */
Capture *capture_page(Browser *browser, const LoadOptions *load, const CaptureOptions *options, GError **error);

/* Fails as capture_page would for a mask that is no selector, without loading a page. */
bool capture_check_masks(Browser *browser, const char *const *masks, GError **error);

/* One with empty lists, and NULL for all else. Its arrays free their members' strings. */
Capture *capture_new(void);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)
