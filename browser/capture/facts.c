#include "browser/capture/facts.h"

#include "browser/observer.h"

#include <math.h>
#include <string.h>

enum { ERROR_BYTES_MAX = 500, PIXELS_MAX = 1 << 28 };

static const char *const named_roles[] = {
    "button",    "link",       "textbox",  "searchbox",     "checkbox",         "radio",
    "switch",    "combobox",   "listbox",  "option",        "slider",           "spinbutton",
    "tab",       "menuitem",   "treeitem", "menuitemradio", "menuitemcheckbox", "DisclosureTriangle",
    "banner",    "navigation", "main",     "complementary", "contentinfo",      "region",
    "search",    "form",       "dialog",   "alertdialog",   "heading",          "image",
    "ColorWell", "Date",       "DateTime", "InputTime",     "progressbar",      NULL};

static int pixels(double value)
{
    return (int)CLAMP(value, -PIXELS_MAX, PIXELS_MAX);
}

CaptureBox facts_box(const json_t *box)
{
    double edges[4];
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        edges[i] = json_number_value(json_array_get(box, i));
    int x = pixels(floor(edges[0])), y = pixels(floor(edges[1]));
    return (CaptureBox){x, y, edges[2] > 0 ? pixels(ceil(edges[0] + edges[2])) - x : 0,
                        edges[3] > 0 ? pixels(ceil(edges[1] + edges[3])) - y : 0};
}

void facts_add_boxes(GArray *boxes, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list) && boxes->len < CAPTURE_LIST_MAX; i++) {
        CaptureBox box = facts_box(json_array_get(list, i));
        g_array_append_val(boxes, box);
    }
}

static CaptureBox box_at(const json_t *object)
{
    return facts_box(json_object_get(object, "box"));
}

static char *text_at(const json_t *object, const char *key)
{
    return g_strdup(message_text(object, key));
}

static void add_error(Capture *capture, CaptureErrorKind kind, const char *text, const char *url)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, ERROR_BYTES_MAX));
    for (guint i = 0; i < capture->errors->len; i++) {
        const CaptureError *known = &g_array_index(capture->errors, CaptureError, i);
        if (known->kind == kind && g_str_equal(known->text, valid) && g_str_equal(known->url, url))
            return;
    }
    if (capture->errors->len >= CAPTURE_LIST_MAX)
        return;
    CaptureError added = {kind, g_steal_pointer(&valid), g_strdup(url)};
    g_array_append_val(capture->errors, added);
}

void facts_note_event(Capture *capture, const DevtoolsEvent *event)
{
    const json_t *params = event->params;
    if (devtools_event_is(event, "Runtime.exceptionThrown")) {
        g_autofree char *text = tab_describe_exception(json_object_get(params, "exceptionDetails"));
        add_error(capture, CAPTURE_EXCEPTION, text, "");
    } else if (devtools_event_is(event, "Runtime.consoleAPICalled") &&
               (message_says(params, "type", "error") || message_says(params, "type", "assert"))) {
        g_autofree char *text = observer_describe_call(json_object_get(params, "args"));
        add_error(capture, CAPTURE_CONSOLE, text, "");
    }
}

void facts_add_failures(Capture *capture, const GPtrArray *requests)
{
    for (guint i = 0; i < requests->len; i++) {
        const LoadRequest *request = requests->pdata[i];
        /* Chrome asks for a page's icon by itself, and whenever it likes. */
        if (request->blocked || (!g_strcmp0(request->type, "Other") && !g_strcmp0(request->initiator_type, "other")))
            continue;
        g_autofree char *status = g_strdup_printf("HTTP %d", request->status);
        if (request->status >= 400)
            add_error(capture, CAPTURE_HTTP_STATUS, status, request->url);
        else if (request->failure && !g_str_equal(request->failure, "net::ERR_ABORTED"))
            add_error(capture, CAPTURE_REQUEST_FAILED, request->failure, request->url);
    }
}

static CaptureLook look_of(const json_t *look)
{
    return (CaptureLook){box_at(look), text_at(look, "text"), text_at(look, "image"), text_at(look, "background")};
}

void facts_set_lcp(Capture *capture, const json_t *lcp)
{
    if (!json_is_object(lcp))
        return;
    capture->lcp = g_new(CaptureLcp, 1);
    *capture->lcp = (CaptureLcp){text_at(lcp, "tag"),
                                 text_at(lcp, "selector"),
                                 json_number_at(lcp, "size", 0),
                                 look_of(json_object_get(lcp, "painted")),
                                 look_of(json_object_get(lcp, "settled")),
                                 g_intern_string(json_text_at(lcp, "replaced"))};
}

static bool is_moving(const Capture *capture, CaptureBox box)
{
    for (guint i = 0; i < capture->moving->len; i++) {
        CaptureBox moving = g_array_index(capture->moving, CaptureBox, i);
        if (box.x < moving.x + moving.width && moving.x < box.x + box.width && box.y + 1 < moving.y + moving.height &&
            moving.y + 1 < box.y + box.height)
            return true;
    }
    return false;
}

static const json_t *item_at(const json_t *list, const json_t *object, const char *key)
{
    const json_t *index = json_object_get(object, key);
    return json_is_integer(index) ? json_array_get(list, (size_t)json_integer_value(index)) : NULL;
}

void facts_add_page(Capture *capture, const json_t *page, const json_t *fonts)
{
    size_t i = 0;
    const json_t *item = NULL;
    capture->final_url = text_at(page, "url");
    capture->truncated |= message_flag(page, "truncated");
    json_array_foreach(json_object_get(page, "lines"), i, item)
    {
        CaptureLine line = {text_at(item, "text"), text_at(item, "selector"), box_at(item),
                            is_moving(capture, box_at(item))};
        g_array_append_val(capture->lines, line);
    }
    json_array_foreach(json_object_get(page, "elements"), i, item)
    {
        CaptureElement element = {text_at(item, "selector"),
                                  text_at(item, "text"),
                                  box_at(item),
                                  (int)json_number_at(item, "parent", -1),
                                  message_flag(item, "visible"),
                                  json_incref((json_t *)item_at(json_object_get(page, "styles"), item, "style")),
                                  g_strdup(json_string_value(item_at(fonts, item, "font")))};
        g_array_append_val(capture->elements, element);
    }
    json_array_foreach(json_object_get(page, "images"), i, item)
    {
        CaptureImage image = {text_at(item, "selector"),
                              text_at(item, "url"),
                              box_at(item),
                              pixels(json_number_at(item, "width", 0)),
                              pixels(json_number_at(item, "height", 0)),
                              message_flag(item, "broken")};
        g_array_append_val(capture->images, image);
    }
    json_array_foreach(json_object_get(page, "faces"), i, item)
    {
        CaptureFace face = {text_at(item, "family"), text_at(item, "weight"), text_at(item, "style"),
                            message_flag(item, "loaded")};
        g_array_append_val(capture->faces, face);
    }
    json_array_foreach(json_object_get(page, "unmatched"), i, item)
        g_ptr_array_add(capture->unmatched_masks, g_strdup(json_string_value(item)));
}

static void *node_key(const json_t *id)
{
    return GSIZE_TO_POINTER((gsize)json_integer_value(id));
}

/* Backend node id: its bounds, which the snapshot owns. */
static GHashTable *bounds_by_node(const json_t *snapshot)
{
    const json_t *document = json_array_get(json_object_get(snapshot, "documents"), 0);
    const json_t *ids = json_object_get(json_object_get(document, "nodes"), "backendNodeId");
    const json_t *layout = json_object_get(document, "layout"), *node = NULL;
    GHashTable *bounds = g_hash_table_new(NULL, NULL);
    size_t i = 0;
    json_array_foreach(json_object_get(layout, "nodeIndex"), i, node)
        g_hash_table_insert(bounds, node_key(json_array_get(ids, (size_t)json_integer_value(node))),
                            json_array_get(json_object_get(layout, "bounds"), i));
    return bounds;
}

void facts_add_names(Capture *capture, const json_t *tree, const json_t *snapshot)
{
    g_autoptr(GHashTable) bounds = bounds_by_node(snapshot);
    size_t i = 0;
    const json_t *node = NULL;
    json_array_foreach(json_object_get(tree, "nodes"), i, node)
    {
        const char *role = message_text(json_object_get(node, "role"), "value");
        if (message_flag(node, "ignored") || !g_strv_contains(named_roles, role))
            continue;
        if (capture->names->len == CAPTURE_LINES_MAX) {
            capture->truncated = true;
            return;
        }
        CaptureName name = {
            g_strdup(role), g_strstrip(text_at(json_object_get(node, "name"), "value")),
            facts_box(g_hash_table_lookup(bounds, node_key(json_object_get(node, "backendDOMNodeId"))))};
        g_array_append_val(capture->names, name);
    }
}
