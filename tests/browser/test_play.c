/* Workloads against real pages. Times have only lower bounds. Most cases share one tab, as a load costs far more than
 * a new document does. */
#include "browser/workload/play.h"
#include "browser/workload/reading.h"
#include "fixture.h"

#include <math.h>

#define TALL "<div id=tall style='height:5000px'>Tall</div>"
#define BLOCK(ms) "for (const end = performance.now() + " #ms "; performance.now() < end;);"
enum { SOON = 100, STEPS_MAX = 6 };

#define WHEEL(px) ((Step){STEP_SCROLL, .distance_px = (px), .speed_px_s = 10000})
#define JUMP(...) ((Step){STEP_JUMP, .place = __VA_ARGS__})
#define CLICK(what) ((Step){STEP_CLICK, .selector = (what)})
#define TYPE(words, where) ((Step){STEP_TYPE, .text = (words), .selector = (where)})
#define HOLDS(js) ((Step){STEP_ASSERT, .expression = (js)})

typedef struct {
    const char *html;
    Step steps[STEPS_MAX];
    const char *rejection; /* words of it; NULL for a sound page */
    double scrolled_px;    /* the least */
    bool height_may_change;
} Case;

static LoadOptions options = {.width = 400, .height = 300};
static Context *context;
static Tab *tab;

static int start(void **state)
{
    fixture_start(state);
    options.url = fixture_page("");
    context = context_open(fixture.browser, &options, NULL);
    tab = context ? tab_open(context, &options, NULL) : NULL;
    return !tab || !tab_navigate(tab, options.url, NULL);
}

static int stop(void **state)
{
    tab_close(tab);
    context_close(context);
    return fixture_stop(state);
}

/* Of the STEPS_MAX `steps`, those left over are all zeros. What is to succeed gets all the time that it needs. */
static Phase *add_phase(Workload *workload, const char *name, const Step *steps, double timeout_ms)
{
    Phase *phase = workload_add_phase(workload, name);
    for (int i = 0; i < STEPS_MAX && (steps[i].kind != STEP_SCROLL || steps[i].distance_px != 0); i++) {
        Step step = steps[i];
        step.selector = g_strdup(step.selector);
        step.scroller = g_strdup(step.scroller);
        step.text = g_strdup(step.text);
        step.expression = g_strdup(step.expression);
        step.times = MAX(step.times, 1);
        step.count = step.count ? step.count : -1;
        step.duration_ms = step.duration_ms > 0 ? step.duration_ms : timeout_ms;
        g_array_append_val(phase->steps, step);
    }
    return phase;
}

static void show(const char *html)
{
    g_autoptr(json_t) text = json_string(fixture_text("<!doctype html><body style=margin:0>%s", html));
    g_autoptr(json_t) done = tab_evaluate(tab,
                                          "(html) => { document.open(); document.write(html); document.close(); "
                                          "scrollTo({top: 0, behavior: 'instant'}); }",
                                          text, NULL);
    assert_non_null(done);
}

static Playing *play_in_tab(const Workload *workload)
{
    Player player = {.workload = workload};
    g_autoptr(GError) error = NULL;
    if (!player_instrument(&player).use(&player, tab, &error))
        fail_msg("%s", error->message);
    return player.playing;
}

static Playing *play_case(const Case *one)
{
    g_autoptr(Workload) workload = workload_new("test");
    add_phase(workload, "one", one->steps, one->rejection ? SOON : 20000)->height_may_change = one->height_may_change;
    show(one->html);
    Playing *playing = play_in_tab(workload);
    if (one->rejection ? !playing->rejection || !strstr(playing->rejection, one->rejection) : !!playing->rejection)
        fail_msg("%s\nwanted: %s\ngot: %s", one->html, one->rejection, playing->rejection);
    assert_int_equal(playing->phases->len, !one->rejection);
    if (!one->rejection)
        assert_true(g_array_index(playing->phases, PhaseReading, 0).scrolled_px >= one->scrolled_px);
    return playing;
}

static void play_cases(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        playing_free(play_case(&cases[i]));
}

static void reads_what_a_click_costs(G_GNUC_UNUSED void **state)
{
    g_autoptr(Playing) playing = play_case(
        &(Case){"<button id=b>Go</button><script>performance.measure('before'); b.onclick = async () => { await 0;"
                "const start = performance.now();" BLOCK(
                    200) "performance.measure('wo\\x1brk', {start}); b.append('ne');"
                         "for (let i = 0; i < 300; i++) performance.measure('n' + i, {start}); }</script>",
                .steps = {CLICK("#b")}});
    const PhaseReading *reading = &g_array_index(playing->phases, PhaseReading, 0);
    assert_int_equal(reading->interactions, 1);
    assert_string_equal(reading->inp_target, "click on button#b");
    assert_true(reading->inp_ms >= 200 && reading->frame_gap_worst_ms >= 150 && reading->frames > 3);
    assert_true(reading->long_tasks >= 1 && reading->long_tasks_ms >= 199);
    assert_true(reading->script_ms >= 199 && reading->task_ms > reading->script_ms);
    assert_true(reading->layout_ms > 0 && reading->style_ms > 0);
    assert_int_equal(reading->measures->len, 100);
    const PageMeasure *measure = &g_array_index(reading->measures, PageMeasure, 0);
    assert_true(g_str_has_prefix(measure->name, "wo") && !strchr(measure->name, '\x1b'));
    assert_true(measure->count == 1 && measure->total_ms >= 199);
}

static void keeps_work_that_is_put_off(G_GNUC_UNUSED void **state)
{
    g_autoptr(Playing) playing = play_case(&(Case){
        "<p onclick='setTimeout(work, 200)'>Go<script>slices = 0; function work() { const start = "
        "performance.now();" BLOCK(
            20) "performance.measure('slice', {start}); if (++slices < 15) scheduler.yield().then(work); }</script>",
        .steps = {CLICK("p")}});
    const GArray *measures = g_array_index(playing->phases, PhaseReading, 0).measures;
    assert_int_equal(measures->len, 1);
    assert_int_equal(g_array_index(measures, PageMeasure, 0).count, 15);
}

static void sees_a_list_that_stops_drawing(G_GNUC_UNUSED void **state)
{
    const char *page =
        "<h1 style='position:fixed; inset:0 0 200px; margin:0; z-index:1'>Title</h1><div style=height:5000px>"
        "<div style='position:relative; top:2000px; height:299px'>Row</div></div>";
    for (int drawn = 0; drawn < 2; drawn++) {
        g_autoptr(Playing) playing =
            play_case(&(Case){page, .steps = {JUMP(JUMP_OFFSET, .distance_px = drawn ? 2000 : 3000)}});
        assert_int_equal(g_array_index(playing->phases, PhaseReading, 0).filled_percent, drawn ? 70 : 0);
    }
}

static void does_not_wait_for_a_slow_page(G_GNUC_UNUSED void **state)
{
    g_autoptr(Playing) playing = play_case(&(Case){"<input id=q><script>q.focus(); times = []; q.onkeydown = (event) "
                                                   "=> { times.push(performance.now() - event.timeStamp);"
                                                   "if (times.length === 1) " BLOCK(700) "}</script>",
                                                   .steps = {TYPE("ab", NULL), HOLDS("times[1] > 100")}});
    assert_int_equal(g_array_index(playing->phases, PhaseReading, 0).interactions, 2);
}

static void takes_inp_as_web_vitals_does(G_GNUC_UNUSED void **state)
{
    const struct {
        int inputs, reported;
        double inp_ms;
    } cases[] = {{0, 0, NAN}, {1, 0, 8}, {49, 2, 400}, {50, 2, 200}, {100, 2, 8}, {0, 1, 400}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *reported = json_array();
        for (int rank = 1; rank <= cases[i].reported; rank++)
            json_array_append_new(reported, json_pack("{si}", "ms", 400 / rank));
        g_autoptr(json_t) noted = json_pack("{si so}", "inputs", cases[i].inputs, "interactions", reported);
        PhaseReading reading = reading_from(noted, &(Totals){0}, &(Totals){0});
        assert_true(isnan(cases[i].inp_ms) ? isnan(reading.inp_ms) : reading.inp_ms == cases[i].inp_ms);
        reading_clear(&reading);
    }
}

static void scrolls_sound_pages(G_GNUC_UNUSED void **state)
{
    const Case cases[] = {
        {"<style>html { scroll-behavior: smooth }</style><div style='height:1200.4px'></div><a id=a></a>" TALL,
         .steps = {WHEEL(500),
                   {STEP_REVERSE, .distance_px = 200, .speed_px_s = 10000},
                   JUMP(JUMP_ENDS, .times = 2),
                   JUMP(JUMP_ELEMENT, .selector = "#a"),
                   HOLDS("Math.abs(scrollY - 1200) < 2")},
         .scrolled_px = 13000},
        {"<main id=m style='height:100vh; overflow:auto'>" TALL "</main>",
         .steps = {JUMP(JUMP_OFFSET, .distance_px = 4500), WHEEL(INFINITY), HOLDS("m.scrollTop === 4700")},
         .scrolled_px = 4700},
        {TALL,
         .steps = {{STEP_KEY, .text = "End"},
                   {STEP_KEY, .text = "Home"},
                   {STEP_SCROLL, .distance_px = 4000, .speed_px_s = 50000, .times = 3, .stops_at_end = true}},
         .scrolled_px = 14000},
        {"<style>html { scroll-snap-type: y mandatory } p { height:300px; margin:0; scroll-snap-align:start }</style>"
         "<p><p><p><p><p>",
         .steps = {WHEEL(700), JUMP(JUMP_OFFSET, .distance_px = 650), WHEEL(100),
                   HOLDS("scrollY >= 600 && scrollY % 300 === 0")}},
        {"<div style='height:200px; overflow:auto'>" TALL
         "</div><div id=map style='height:70px; cursor:grab'></div>" TALL
         "<script>map.onwheel = (event) => event.preventDefault()</script>",
         .steps = {WHEEL(400), HOLDS("Math.abs(scrollY - 400) < 2")}},
        {"<div id=list style='height:600px'></div><script>onscroll = () => { if (scrollY > list.offsetHeight - 310)"
         "setTimeout(() => list.style.height = '2000px', 200) }</script>",
         .steps = {WHEEL(900), HOLDS("scrollY > 850")}, .height_may_change = true},
    };
    play_cases(cases, G_N_ELEMENTS(cases));
}

static void rejects_scrolling_that_was_skipped(G_GNUC_UNUSED void **state)
{
    const Case cases[] = {
        {"Short", .steps = {WHEEL(300)}, "phase \"one\", step 1 (scroll): the page has nothing to scroll"},
        {"<style>body { overflow:hidden }</style>" TALL, .steps = {JUMP(JUMP_BOTTOM)}, "its overflow is hidden"},
        {TALL "<script>tall.onwheel = (event) => event.preventDefault()</script>", .steps = {WHEEL(300)},
         "by 0 of 300 px"},
        {"<div style=height:9000000px></div>", .steps = {WHEEL(INFINITY)}, "over 120 s at this speed"},
        {"<div style=height:400px></div>", .steps = {WHEEL(300)}, "reached its bottom after 100 of 300 px"},
        {TALL "<script>onscroll = () => scrollTo(0, 0)</script>", .steps = {JUMP(JUMP_BOTTOM)}, "4700 px did not land"},
        {TALL, .steps = {JUMP(JUMP_BOTTOM), HOLDS("scrollTo(0, 9), true")},
         "step 1 (jump): the page was pulled from 4700 to 9"},
        {TALL "<script>onscroll = () => { if (scrollY) tall.style.height = '900px' }</script>", .steps = {WHEEL(300)},
         "from 5000 to 900 px"},
    };
    play_cases(cases, G_N_ELEMENTS(cases));
}

static void uses_sound_elements(G_GNUC_UNUSED void **state)
{
    const Case cases[] = {
        {"<header style='position:sticky; top:0; height:100px; background:red'></header>" TALL
         "<div id=host></div><dialog id=d><p>Sure?</dialog><script>Element.prototype.getClientRects = null;"
         "setTimeout(() => { host.attachShadow({mode: 'open'}).innerHTML = '<button>Open</button>';"
         "host.onclick = () => { alert(1); history.pushState(0, '', '#next'); d.showModal(); } }, 300)</script>",
         .steps = {CLICK("button"),
                   {STEP_ASSERT, .selector = "dialog[open] p", .text = "Sure", .count = 1},
                   {STEP_KEY, .text = "Escape"},
                   {STEP_WAIT, .selector = "dialog", .gone = true}}},
        {"<style>input { display:none } @media (hover: hover) { p:hover input { display:inline } }</style><p>Phone "
         "<input id=q></p>"
         "<script>q.oninput = () => q.value = [...q.value.replace(/-/g, '')].join('-').toUpperCase()</script>",
         .steps = {{STEP_HOVER, .selector = "p"}, TYPE("1é", "#q"), HOLDS("q.value === '1-É'")}},
        {"<p onmouseenter='tip.hidden = false' onmouseleave='tip.hidden = true'>Tags</p><input id=q>"
         "<div id=tip hidden style='position:fixed; inset:45px 0 0'></div><script>tags = [];"
         "q.oninput = () => { if (q.value.endsWith(',')) { tags.push(q.value); q.value = '' } }</script>",
         .steps = {{STEP_HOVER, .selector = "p"}, TYPE("a,", "#q"), HOLDS("tags[0] === 'a,'")}},
        {"<p onclick=q.focus()>Code <input id=q oninput='this.after(value); value = "
         "\"\"'></p><select><option>A<option>B",
         .steps = {TYPE("a", "p"), TYPE("b", "select")}},
    };
    play_cases(cases, G_N_ELEMENTS(cases));
}

static void rejects_steps_that_were_skipped(G_GNUC_UNUSED void **state)
{
    const char *page =
        "<p hidden>Gone</p><button disabled>No</button><a href=#>Under</a><input id=q "
        "onkeydown='return false' style=display:block><b id=lid style='position:fixed; inset:0 0 280px'></b>";
    const Case cases[] = {
        {page, .steps = {{STEP_PAUSE, .duration_ms = 1}, CLICK("#none")}, "step 2 (click): nothing matches #none"},
        {page, .steps = {CLICK("p")}, "p is hidden"},
        {page, .steps = {CLICK("button")}, "button is disabled"},
        {page, .steps = {CLICK("a")}, "a is covered by b#lid"},
        {page, .steps = {{STEP_WAIT, .selector = "a:nope"}}, "a:nope is not a CSS selector"},
        {page, .steps = {TYPE("a", "#q")}, "the text did not arrive in input#q"},
        {page, .steps = {{STEP_ASSERT, .selector = "a", .count = 2}}, "a matches 1, not 2"},
        {page, .steps = {{STEP_ASSERT, .selector = "a", .text = "Over"}}, "no a has the text \"Over\""},
        {page, .steps = {HOLDS("Promise.resolve(0)")}, "the expression is 0"},
        {page, .steps = {HOLDS("missing.x")}, "threw ReferenceError"},
    };
    play_cases(cases, G_N_ELEMENTS(cases));
}

static void leaves_a_document_only_unmeasured(G_GNUC_UNUSED void **state)
{
    const char *last = fixture_page("Last");
    const char *second = fixture_page(fixture_text("<a id=on href='%s'>On</a>", last));
    g_autoptr(Workload) workload = workload_new("test");
    add_phase(workload, "go", (Step[STEPS_MAX]){CLICK("a"), {STEP_WAIT, .selector = "#on"}}, 20000)->is_measured =
        false;
    add_phase(workload, "on", (Step[STEPS_MAX]){CLICK("#on")}, 20000);
    show(fixture_text("<a href='%s'>Go</a>", fixture_cross_site(second)));
    g_autoptr(Playing) playing = play_in_tab(workload);
    assert_contains(playing->rejection, "phase \"on\", step 1 (click): the page went to another document");
}

/* Also checks that the window shows all of the viewport. */
static Load *load_and_play(const char *html, Step step, Playing **playing)
{
    g_autoptr(Workload) workload = workload_new("test");
    add_phase(workload, "one", (Step[STEPS_MAX]){step, HOLDS("outerWidth >= innerWidth && outerHeight > innerHeight")},
              20000);
    Player player = {.workload = workload};
    Instrument instrument = player_instrument(&player);
    Load *load = fixture_load((LoadOptions){.url = fixture_page(html), .settle_ms = 100, .instrument = &instrument});
    assert_null(player.playing->rejection);
    *playing = player.playing;
    return load;
}

static void keeps_the_load_as_it_was(G_GNUC_UNUSED void **state)
{
    const char *html = "<p>Small<input size=1><input type=password onkeydown=\"fetch('/late');"
                       "document.body.insertAdjacentHTML('beforeend', '<h1>A large heading</h1>'); boom\">";
    g_autoptr(Playing) playing = NULL;
    g_autoptr(Load) load = load_and_play(html, TYPE("u\ts", "input"), &playing);
    assert_int_equal(playing->passwords->len, 1);
    assert_string_equal(playing->passwords->pdata[0], "s");
    assert_string_equal(load->lcp_element, "p");
    assert_contains(load->errors->len ? load->errors->pdata[0] : NULL, "boom");
    assert_true(fixture_request(load, "late")->start_ms > load->lcp_ms);
}

static void plays_a_canvas(G_GNUC_UNUSED void **state)
{
    const char *html = "<canvas id=c></canvas><script>c.getContext('2d').fillRect(0, 0, 99, 99)</script>";
    g_autoptr(Playing) playing = NULL;
    g_autoptr(Load) load = load_and_play(html, CLICK("canvas"), &playing);
    assert_true(isnan(load->lcp_ms) && load->fcp_ms > 0);
    const PhaseReading *reading = &g_array_index(playing->phases, PhaseReading, 0);
    assert_true(reading->interactions == 1 && reading->inp_ms >= 8);
}

/* It spoils the tab. A request that is never answered stops the page and costs no processor time. */
static void gives_up_on_a_page_that_hangs(G_GNUC_UNUSED void **state)
{
    g_autoptr(Workload) workload = workload_new("test");
    add_phase(workload, "one", (Step[STEPS_MAX]){CLICK("p")}, 20000);
    show("<p onclick=\"const call = new XMLHttpRequest(); call.open('GET', '/hang', false); call.send()\">Stop");
    options.timeout_ms = 2000;
    g_auto(Player) player = {.workload = workload};
    g_autoptr(GError) error = NULL;
    assert_false(player_instrument(&player).use(&player, tab, &error));
    assert_true(g_error_matches(error, REPRISE_ERROR, ERROR_INVALID_LOAD));
    assert_contains(error->message, "the page hung");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_a_click_costs),           cmocka_unit_test(does_not_wait_for_a_slow_page),
        cmocka_unit_test(takes_inp_as_web_vitals_does),       cmocka_unit_test(scrolls_sound_pages),
        cmocka_unit_test(rejects_scrolling_that_was_skipped), cmocka_unit_test(uses_sound_elements),
        cmocka_unit_test(rejects_steps_that_were_skipped),    cmocka_unit_test(leaves_a_document_only_unmeasured),
        cmocka_unit_test(keeps_the_load_as_it_was),           cmocka_unit_test(plays_a_canvas),
        cmocka_unit_test(keeps_work_that_is_put_off),         cmocka_unit_test(sees_a_list_that_stops_drawing),
        cmocka_unit_test(gives_up_on_a_page_that_hangs),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
