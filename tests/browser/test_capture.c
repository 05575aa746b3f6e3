/* Captures by a real Chrome. A page that moves must give the very picture of a twin that was written at rest. */
#include "browser/capture/capture.h"
#include "browser/context.h"
#include "fixture.h"

#define GIF_OF_TWO_FRAMES                                                                                  \
    "47494638396101000100800000ff00000000ff21ff0b4e45545343415045322e30030100000021f90400050000002c000000" \
    "000100010000020244010021f90400050000002c00000000010001000002024c01003b"

enum { WIDTH = 400, HEIGHT = 300, PATIENT_MS = 60000 };

static Capture *try_capture(const char *html, CaptureOptions options, int timeout_ms, GError **error)
{
    LoadOptions load = {
        .url = fixture_page(html), .width = WIDTH, .height = HEIGHT, .clock_ms = 1.7e12, .timeout_ms = timeout_ms};
    return capture_page(fixture.browser, &load, &options, error);
}

static Capture *capture_with(const char *html, CaptureOptions options)
{
    g_autoptr(GError) error = NULL;
    Capture *capture = try_capture(html, options, PATIENT_MS, &error);
    if (!capture)
        fail_msg("%s", error->message);
    else if (capture->unsettled)
        fail_msg("%s", capture->unsettled);
    g_assert(capture);
    return capture;
}

static Capture *capture_of(const char *html)
{
    return capture_with(html, (CaptureOptions){0});
}

static const char *text_of(const Capture *capture)
{
    const char *text = "";
    for (guint i = 0; i < capture->lines->len; i++)
        text = fixture_text("%s%s|", text, g_array_index(capture->lines, CaptureLine, i).text);
    return text;
}

static void animations_end_but_a_paused_one_reveals_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(Capture) moving = capture_of(
        "<style>@keyframes in{from{opacity:0}} @keyframes spin{to{rotate:1turn}} *{margin:0}</style>"
        "<p style='animation:in 60s 60s both'>Late<p style='animation:in 1s both paused'>Never"
        "<p style='animation:spin 1s infinite'>Spin<p id=w>Script</p><div id=h></div><input autofocus>"
        "<svg height=20><rect width=9 height=9><animate attributeName=x to=50 dur=60s fill=freeze /></rect></svg>"
        "<iframe height=50 srcdoc='<p id=p><script>let n=0;setInterval(()=>p.textContent=++n,900)</script>'></iframe>"
        "<script>w.animate({opacity:[0,1]},6e4);h.attachShadow({mode:'closed'}).innerHTML="
        "'<style>@keyframes in{from{opacity:0}}</style><div style=\"animation:in 60s\">Shadow'</script>");
    g_autoptr(Capture) still =
        capture_of("<style>*{margin:0}</style><p>Late<p style=opacity:0>Never<p>Spin<p>Script</p><div>Shadow</div>"
                   "<input autofocus><svg height=20><rect x=50 width=9 height=9 /></svg>"
                   "<iframe height=50 srcdoc='<p>3'></iframe>");
    assert_true(g_bytes_equal(moving->screen, still->screen));
    assert_int_equal(moving->moving->len, 0);
}

static void timers_run_to_a_fixed_point_and_late_ones_after_the_first_screen(void **state G_GNUC_UNUSED)
{
    g_autoptr(Capture) capture =
        capture_of("<p id=slide><p id=soon><p id=late><p id=never><p id=year><script>let n=0;"
                   "setInterval(()=>slide.textContent='Slide '+ ++n,1400);setTimeout(()=>soon.textContent='Soon',2500);"
                   "setTimeout(()=>late.textContent='Late',9900);setTimeout(()=>never.textContent='Logged out',6e4);"
                   "year.textContent=new Date().getFullYear()</script>");
    assert_string_equal(text_of(capture), "Slide 2|Soon|Late|2023|");
    assert_false(g_bytes_equal(capture->screen, capture->full));
}

static void what_scrolling_reveals_is_in_the_full_picture(void **state G_GNUC_UNUSED)
{
    const char *common = fixture_text(
        "<style>*{margin:0} p{height:40px;margin-bottom:90px}</style><header style='position:sticky;top:0'>Top</header>"
        "<div style=height:100vh>Hero</div><p>One<p>Two<p>Three<p>Four<p>Five</p><img loading=lazy height=20 src='%s'>"
        "<div style=height:50vh></div>",
        fixture_reply("dot", "type=image/svg%2Bxml&ms=100",
                      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 1'><circle r='1'/></svg>"));
    /* By an observer that also takes away, by a throttled scroll handler, and late in a loop of frames. */
    g_autoptr(Capture) lazy = capture_of(fixture_text(
        "%s<script>const [a,b,c,d,e]=document.querySelectorAll('p'),"
        "watch=(p,act)=>new IntersectionObserver(all=>act(all.pop().isIntersecting),{rootMargin:'0px 0px -30%%'})"
        ".observe(p);for(const p of [a,b]){const text=p.textContent;watch(p,seen=>p.textContent=seen?text:'')}"
        "for(const p of [c,d])p.style='opacity:0;transition:9s';let timer,due=1/0;onscroll=()=>timer||=setTimeout(()=>{"
        "timer=0;for(const p of [c,d])p.style.opacity=+(p.offsetTop<scrollY+innerHeight)},99);"
        "e.style.opacity=0;watch(e,seen=>{if(seen)due=Math.min(due,Date.now()+400)});"
        "(function tick(){requestAnimationFrame(tick);if(Date.now()>due)e.style.opacity=1})()</script>",
        common));
    g_autoptr(Capture) eager = capture_of(common);
    assert_true(g_bytes_equal(lazy->full, eager->full));
    assert_false(g_bytes_equal(lazy->full, lazy->screen));
    assert_int_equal(lazy->images->len, 1);
    assert_true(g_array_index(lazy->images, CaptureImage, 0).natural_width > 0);
}

static void an_inner_scroller_is_pictured_whole(void **state G_GNUC_UNUSED)
{
    const char *sections = "<style>*{margin:0}</style><main><h1>One</h1><h1>Two</h1><h1>Three</h1></main>";
    const char *scroller = "<style>body{overflow:hidden} main{height:100vh;overflow:auto}</style>";
    g_autoptr(Capture) plain = capture_of(fixture_text("%s<style>h1{height:300px}</style>", sections));
    g_autoptr(Capture) fixed = capture_of(fixture_text("%s%s<style>h1{height:300px}</style>", sections, scroller));
    g_autoptr(Capture) snapping = capture_of(
        fixture_text("%s%s<style>main{scroll-snap-type:y mandatory} h1{height:100vh;scroll-snap-align:start}</style>",
                     sections, scroller));
    assert_int_equal(fixed->height, 3 * HEIGHT);
    assert_int_equal(snapping->height, 3 * HEIGHT);
    assert_true(g_bytes_equal(fixed->full, plain->full));
    assert_true(g_bytes_equal(snapping->full, plain->full));
}

static void what_never_stops_is_listed_as_moving(void **state G_GNUC_UNUSED)
{
    g_autoptr(Capture) capture = capture_of(fixture_text(
        "<p>Still<p id=count></p><img width=33 src='%s'><script>let n=0;setInterval(()=>count.textContent=++n,100);"
        "new EventSource('/events')</script>",
        fixture_url("/reply/a.gif?type=image/gif&hex=" GIF_OF_TWO_FRAMES)));
    assert_int_equal(capture->moving->len, 2);
    assert_int_equal(g_array_index(capture->moving, CaptureBox, 1).width, 33);
    assert_false(g_array_index(capture->lines, CaptureLine, 0).moving);
    assert_true(g_array_index(capture->lines, CaptureLine, 1).moving);
}

static void a_page_is_read_where_it_ends_up(void **state G_GNUC_UNUSED)
{
    const char *last = fixture_page(
        "<meta name=viewport content=width=device-width><h1 id=h>Wait for it</h1><button aria-label=Buy>+</button>"
        "<p class=ad><a href=/>Ad</a><p hidden>Hidden</p><img src=/gone alt=''><script>console.error('Oops');"
        "setTimeout(()=>h.textContent=matchMedia('(pointer:coarse)').matches?'Touch':'Mouse',2900)</script>");
    g_autoptr(Capture) capture =
        capture_with(fixture_text("<p>Old<script>alert(1);setTimeout(()=>location='%s',1000)</script>", last),
                     (CaptureOptions){.masks = (const char *[]){".ad", ".none", NULL}, .phone = true});
    assert_string_equal(capture->final_url, last);
    assert_string_equal(text_of(capture), "Touch|+|");
    assert_int_equal(capture->names->len, 2);
    assert_string_equal(g_array_index(capture->names, CaptureName, 1).name, "Buy");
    assert_int_equal(capture->errors->len, 2);
    assert_string_equal(g_array_index(capture->errors, CaptureError, 0).text, "Oops");
    assert_string_equal(g_array_index(capture->errors, CaptureError, 1).text, "HTTP 404");
    assert_string_equal(capture->lcp->selector, "h1#h");
    assert_int_equal(capture->masked->len, 1);
    assert_int_equal(capture->unmatched_masks->len, 1);
}

static void crash_on_log(void *devtools, const DevtoolsEvent *event)
{
    if (devtools_event_is(event, "Runtime.consoleAPICalled"))
        devtools_post(devtools, event->session, "Page.crash", NULL);
}

static void a_page_that_crashes_hangs_or_never_rests_spares_the_next(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    Devtools *devtools = fixture.browser->devtools;
    devtools_listen(devtools, crash_on_log, devtools);
    assert_null(try_capture("<script>console.log(1)</script>", (CaptureOptions){0}, PATIENT_MS, &error));
    devtools_unlisten(devtools, devtools);
    assert_true(g_error_matches(error, REPRISE_ERROR, ERROR_INVALID_LOAD));
    assert_contains(error->message, "the page crashed");
    g_clear_error(&error);

    assert_null(try_capture("<p>Busy<script>for(;;);</script>", (CaptureOptions){0}, 3000, &error));
    assert_true(g_error_matches(error, REPRISE_ERROR, ERROR_INVALID_LOAD));
    assert_contains(error->message, "the page hangs");

    g_autoptr(Capture) waiting = try_capture("<p>Waiting<img src=/hang>", (CaptureOptions){0}, 6000, NULL);
    assert_non_null(waiting);
    assert_contains(waiting->unsettled, "/hang is still loading");
    assert_string_equal(text_of(waiting), "Waiting|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(animations_end_but_a_paused_one_reveals_nothing),
        cmocka_unit_test(timers_run_to_a_fixed_point_and_late_ones_after_the_first_screen),
        cmocka_unit_test(what_scrolling_reveals_is_in_the_full_picture),
        cmocka_unit_test(an_inner_scroller_is_pictured_whole),
        cmocka_unit_test(what_never_stops_is_listed_as_moving),
        cmocka_unit_test(a_page_that_crashes_hangs_or_never_rests_spares_the_next),
        cmocka_unit_test(a_page_is_read_where_it_ends_up),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
