/* The making and freeing of a Capture. */
#include "browser/capture/capture.h"

static void clear_line(void *data)
{
    CaptureLine *line = data;
    g_free(line->text);
    g_free(line->selector);
}

static void clear_name(void *data)
{
    CaptureName *name = data;
    g_free(name->role);
    g_free(name->name);
}

static void clear_error(void *data)
{
    CaptureError *error = data;
    g_free(error->text);
    g_free(error->url);
}

static void clear_element(void *data)
{
    CaptureElement *element = data;
    g_free(element->selector);
    g_free(element->text);
    g_free(element->fonts);
    json_decref(element->styles);
}

static void clear_image(void *data)
{
    CaptureImage *image = data;
    g_free(image->selector);
    g_free(image->url);
}

static void clear_face(void *data)
{
    CaptureFace *face = data;
    g_free(face->family);
    g_free(face->weight);
    g_free(face->style);
}

static void clear_look(CaptureLook *look)
{
    g_free(look->text);
    g_free(look->image);
    g_free(look->background_image);
}

static void lcp_free(CaptureLcp *lcp)
{
    g_free(lcp->tag);
    g_free(lcp->selector);
    clear_look(&lcp->painted);
    clear_look(&lcp->settled);
    g_free(lcp);
}

static GArray *list_new(guint size, GDestroyNotify clear)
{
    GArray *list = g_array_new(false, false, size);
    g_array_set_clear_func(list, clear);
    return list;
}

Capture *capture_new(void)
{
    Capture *capture = g_new0(Capture, 1);
    capture->lines = list_new(sizeof(CaptureLine), clear_line);
    capture->names = list_new(sizeof(CaptureName), clear_name);
    capture->errors = list_new(sizeof(CaptureError), clear_error);
    capture->moving = list_new(sizeof(CaptureBox), NULL);
    capture->masked = list_new(sizeof(CaptureBox), NULL);
    capture->unmatched_masks = g_ptr_array_new_with_free_func(g_free);
    capture->elements = list_new(sizeof(CaptureElement), clear_element);
    capture->images = list_new(sizeof(CaptureImage), clear_image);
    capture->faces = list_new(sizeof(CaptureFace), clear_face);
    return capture;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    g_bytes_unref(capture->screen);
    g_bytes_unref(capture->full);
    g_free(capture->final_url);
    g_free(capture->unsettled);
    g_clear_pointer(&capture->lcp, lcp_free);
    g_ptr_array_unref(capture->unmatched_masks);
    GArray *lists[] = {capture->lines,  capture->names,    capture->errors, capture->moving,
                       capture->masked, capture->elements, capture->images, capture->faces};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_unref(lists[i]);
    g_free(capture);
}
