#include "modules/trace/activity.h"

#include <string.h>

#define TIMELINE "devtools.timeline"
#define DETAILS "disabled-by-default-devtools.timeline"
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A name that ends in * is a prefix. Those of older Chromes come last. */
static const struct {
    const char *key, *category;
    const char *const *tasks, *const *steps;
} activities[ACTIVITY_COUNT] = {
    [ACTIVITY_SCRIPT] = {"script", TIMELINE,
                         NAMES("EvaluateScript", "v8.evaluateModule", "FunctionCall", "RunMicrotasks", "V8.Execute",
                               "v8.run", "v8.callFunction"),
                         NAMES("EventDispatch", "TimerFire", "FireAnimationFrame", "FireIdleCallback",
                               "RunPostTaskCallback", "XHRLoad", "XHRReadyStateChange", "v8.compile",
                               "v8.compileModule", "v8.produceCache", "v8.produceModuleCache", "v8.parseOnBackground",
                               "v8.parseOnBackgroundParsing", "v8.deserializeOnBackground", "v8.wasm.*", "V8.Compile*",
                               "V8.Optimize*", "V8.Maglev*", "V8.FinalizeDeserialization")},
    [ACTIVITY_STYLE] = {"style", TIMELINE, NAMES("UpdateLayoutTree", "RecalculateStyles"),
                        NAMES("ParseAuthorStyleSheet")},
    [ACTIVITY_LAYOUT] = {"layout", TIMELINE, NAMES("Layout"), (const char *const[]){NULL}},
    [ACTIVITY_PAINT] = {"paint", TIMELINE, NAMES("Paint"),
                        NAMES("PrePaint", "PaintImage", "Layerize", "UpdateLayer", "Commit", "PaintSetup",
                              "UpdateLayerTree", "CompositeLayers")},
    [ACTIVITY_RASTER] = {"raster", DETAILS, NAMES("RasterTask", "Rasterize"),
                         NAMES("RasterDecoderImpl::DoBeginRasterCHROMIUM*", "RasterDecoderImpl::DoRasterCHROMIUM*",
                               "RasterDecoderImpl::DoEndRasterCHROMIUM*")},
    [ACTIVITY_DECODE] = {"decode", DETAILS, NAMES("ImageDecodeTask", "Decode Image", "Decode LazyPixelRef"),
                         NAMES("Resize Image")},
    [ACTIVITY_GC] = {"gc", TIMELINE, NAMES("MinorGC", "MajorGC", "GCEvent"),
                     NAMES("V8.GC*", "CppGC.*", "BlinkGC*", "ThreadState::performIdleLazySweep",
                           "ThreadState::completeSweep")},
};

/* A script that is parsed as it arrives waits for the network; other threads wait for a collection to end. */
static const char *const waits[] = {"v8.parseOnBackgroundWaiting", "V8.GC_BACKGROUND_SAFEPOINT",
                                    "V8.GC_BACKGROUND_UNPARK", "V8.GC_BACKGROUND_COLLECTION", NULL};

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++) {
        size_t length = strlen(*names);
        if (strncmp(name, *names, (*names)[length - 1] == '*' ? length - 1 : length + 1) == 0)
            return true;
    }
    return false;
}

Role activity_classify(const char *name, Activity *activity)
{
    if (is_among(name, waits))
        return ROLE_WAIT;
    for (Activity each = 0; each < ACTIVITY_COUNT; each++) {
        bool is_task = is_among(name, activities[each].tasks);
        if (is_task || is_among(name, activities[each].steps)) {
            *activity = each;
            return is_task ? ROLE_TASK : ROLE_STEP;
        }
    }
    return ROLE_NONE;
}

const char *activity_key(Activity activity)
{
    return activities[activity].key;
}

const char *activity_category(Activity activity)
{
    return activities[activity].category;
}
