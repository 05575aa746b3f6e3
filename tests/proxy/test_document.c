#include "check.h"
#include "scene.h"

#define OLD_JS "assets/app-AAAAAAA1.js"
#define NEW_JS "assets/app-BBBBBBB2.js"
#define OLD "<script src=/" OLD_JS "></script>"
#define NEW "<script src=/" NEW_JS "></script>"
#define HOST "<script src=https://tags.test/t.js></script>"
#define PAGE(head, body) "<!doctype html><html><head>" head "</head><body>" body "</body></html>"
#define ROOT(inside) "<div id=root>" inside "</div>"

typedef struct {
    const char *name;
    const char *built; /* NULL if the recording names no build */
    const char *deployed, *local;
    const char *merged;  /* NULL if it is `local` */
    const char *warning; /* NULL if there is none */
} Case;

static const Case cases[] = {
    {"untouched", PAGE(OLD HOST, "<h1>a</h1>"), PAGE(OLD HOST, "<h1>a</h1>"), "\xef\xbb\xbf<P>\xe9\r\n" NEW, NULL,
     NULL},
    {"extras keep their places", PAGE("<title>t</title>" OLD, ROOT("")),
     PAGE("<title>t</title><script>env=1</script>" OLD HOST, "<nav>n</nav>" ROOT("") "<script>end()</script>"),
     PAGE("<title>u</title>" NEW "<link rel=modulepreload href=/b.js>", ROOT("")),
     PAGE("<title>u</title><script>env=1</script>" NEW "<link rel=modulepreload href=/b.js>" HOST,
          "<nav>n</nav>" ROOT("") "<script>end()</script>"),
     NULL},
    {"an extra stays ahead of a script that moved up", PAGE("<title>t</title>" OLD, ""),
     PAGE("<title>t</title>" HOST OLD, ""), PAGE(NEW "<title>t</title>", ""), PAGE(HOST NEW "<title>t</title>", ""),
     NULL},
    {"what the dist removed stays removed", PAGE(OLD "<link rel=preconnect href=//a.test>", "<img src=a.png>"),
     PAGE(OLD "<link rel=preconnect href=//a.test>", "<img src=a.png>" HOST), PAGE(NEW, ""), PAGE(NEW, HOST), NULL},
    {"what the dist took over is not doubled", PAGE(OLD, ""), PAGE(OLD HOST, ""), PAGE(NEW, HOST), NULL, NULL},
    {"nonce", PAGE(OLD, ""), PAGE("<script nonce=n1 src=/" OLD_JS " integrity=sha256-x></script>", ""),
     PAGE(NEW "<style nonce=NONCE>a{}</style>", "<SCRIPT>go()</SCRIPT>"),
     PAGE("<script nonce=\"n1\" src=/" NEW_JS "></script><style nonce=\"n1\">a{}</style>",
          "<SCRIPT nonce=\"n1\">go()</SCRIPT>"),
     NULL},
    {"server-rendered markup", PAGE(OLD, ROOT("<i>wait</i>")),
     PAGE(OLD, "<div id=root data-ssr><!--$--><b>a</b> <b>\xe9</b> c<link rel=modulepreload href=/" OLD_JS
               " integrity=x></div>"),
     PAGE(NEW, ROOT("<i>wait</i>")),
     PAGE(NEW, "<div data-ssr id=root><!--$--><b>a</b> <b>\xe9</b> c<link rel=modulepreload href=\"" PAGE_URL NEW_JS
               "\" ></div>"),
     NULL},
    {"the root was wrapped", PAGE(OLD, ROOT("")), PAGE(OLD, ROOT("<h1>a</h1>")), PAGE(NEW, "<main>" ROOT("") "</main>"),
     PAGE(NEW, "<main>" ROOT("<h1>a</h1>") "</main>"), NULL},
    {"the root is gone", PAGE(OLD, ROOT("")), PAGE(OLD, ROOT("<h1>a</h1>")), PAGE(NEW, "<div id=app></div>"), NULL,
     "renders into <div id=root>"},
    {"placeholders", PAGE("<title>%T%</title><script>e=%E%</script>" OLD, ""),
     PAGE("<title>Shop</title><script>e={}</script>" OLD, ""), PAGE("<title>%T%</title><script>e=%E%</script>" NEW, ""),
     PAGE("<title>Shop</title><script>e={}</script>" NEW, ""), NULL},
    {"the host writes the bundle's tag", PAGE("", ""), PAGE(OLD "<script src=/assets/gone-CCCCCCC3.js></script>", ""),
     PAGE("", ""), PAGE("<script src=\"" PAGE_URL NEW_JS "\"></script>", ""), "gone-CCCCCCC3.js"},
    {"a noscript image does not end the head", PAGE(OLD, ""), PAGE("<noscript><img src=p.gif></noscript>" OLD HOST, ""),
     PAGE(NEW, ""), PAGE("<noscript><img src=p.gif></noscript>" NEW HOST, ""), NULL},
    {"spelling", PAGE(OLD, ROOT("")),
     "\xef\xbb\xbf<!DOCTYPE html>\r\n<META NAME=a CONTENT='\xff'>\r\n" OLD "\r\n<DIV ID='root'>x\r\ny</DIV>",
     "\xef\xbb\xbf<!doctype html>\r\n" NEW "\r\n<Div id=\"root\"></Div>\r\n",
     "\xef\xbb\xbf<!doctype html>\r\n<META NAME=a CONTENT='\xff'>" NEW "\r\n<Div id=\"root\">x\r\ny</Div>\r\n", NULL},
    {"no head and no body tags", PAGE("", ROOT("")), PAGE(HOST, "<script>b()</script>" ROOT("")),
     "<!doctype html>" ROOT(""), "<!doctype html>" HOST "<body><script>b()</script>" ROOT(""), NULL},
    {"the host's scripts and markup name bundles", PAGE(OLD, ROOT("")),
     PAGE(OLD "<script>late('/" OLD_JS "')</script>", ROOT("<a href=" OLD_JS ">a</a>")), PAGE(NEW, ROOT("")),
     PAGE(NEW "<script>late('/" NEW_JS "')</script>", ROOT("<a href=" NEW_JS ">a</a>")), NULL},
    {"both changed one script", PAGE("<script>start(1,%DATA%)</script>" OLD, ""),
     PAGE("<script>start(1,{})</script>" OLD, ""), PAGE("<script>start(2,%DATA%)</script>" NEW, ""), NULL,
     "without what the host wrote"},
    {"no build: only the bundles differ", NULL,
     PAGE(OLD "<link rel=stylesheet href=/x.0123abcd.css>", "<h1 class=a>old</h1>"), PAGE(NEW, "<h1 class=b>new</h1>"),
     NULL, NULL},
    {"no build: extras", NULL, PAGE("<script src=/cdn-cgi/bot.js></script>" OLD HOST, ROOT("<h1>a</h1>")),
     PAGE(NEW, ROOT("")), PAGE("<script src=/cdn-cgi/bot.js></script>" NEW HOST, ROOT("<h1>a</h1>")),
     "record with --build"},
    {"no build: an inline loader", NULL, PAGE("", "<script>import('/" OLD_JS "')</script>"), PAGE(NEW, ""), NULL,
     "left out"},
};

static Entry *stage(Scene *scene, const char *built, const char *deployed, const char *local)
{
    Entry *page = scene_record_page(scene, PAGE_URL, deployed);
    if (built) {
        scene->archive->build_document = scene_store(scene, built);
        scene_record_built(scene, OLD_JS, "old");
    } else {
        scene_record(scene, "GET", PAGE_URL OLD_JS, "old");
    }
    if (local)
        scene_write(scene, "index.html", local);
    scene_write(scene, NEW_JS, "new");
    return page;
}

static void merges(G_GNUC_UNUSED void **state)
{
    int failures = 0;
    for (const Case *row = cases; row < cases + G_N_ELEMENTS(cases); row++) {
        void *opaque;
        assert_int_equal(scene_set_up(&opaque), 0);
        Scene *scene = opaque;
        stage(scene, row->built, row->deployed, row->local);
        scene_open(scene, DOCUMENT_MERGED);
        const GPtrArray *warnings = site_warnings(scene->site);
        if (!g_str_equal(scene_get(scene, PAGE_URL), row->merged ? row->merged : row->local) ||
            (row->warning ? !scene_warns(scene, row->warning) : warnings->len > 0)) {
            print_error("%s: %s\n%s\n", row->name, scene->text, warnings->len ? (char *)warnings->pdata[0] : "");
            failures++;
        }
        scene_tear_down(&opaque);
    }
    assert_int_equal(failures, 0);
}

static void follows_the_host_to_its_cdn(void **state)
{
    Scene *scene = *state;
    g_ptr_array_add(scene->archive->mounts, g_strdup("https://cdn.test/v7/"));
    stage(scene, PAGE(OLD, ""), PAGE("<script src=https://cdn.test/v7/" OLD_JS "></script>", ""), PAGE(NEW, ""));
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, PAGE_URL),
                        PAGE("<script src=\"https://cdn.test/v7/" NEW_JS "\"></script>", ""));
}

static void fits_the_headers_to_the_dist(void **state)
{
    Scene *scene = *state;
    Entry *page = stage(scene, PAGE(OLD, ""), PAGE(OLD, ""), PAGE(NEW "<script>a\r\nb</script><style>a{}</style>", ""));
    page->status = 203;
    page->server_ms = 40;
    entry_add_header(page, "content-security-policy", "script-src 'self' 'sha256-old'; style-src 'unsafe-inline'");
    entry_add_header(page, "link",
                     "</" OLD_JS ">; rel=modulepreload; integrity=\"x\", </assets/gone-CCCCCCC3.js>; rel=preload,"
                     "<https://a.test/a,b>; rel=preload; title=\"c,d\"");
    scene_open(scene, DOCUMENT_MERGED);
    scene_get(scene, PAGE_URL);
    assert_int_equal(scene->response.status, 203);
    assert_int_equal(scene->response.server_us, 40000);
    assert_string_equal(scene_header(scene, "content-security-policy"),
                        "script-src 'self' 'sha256-old' 'sha256-fhj3NzEbLcOy8mndeDlrA1HxT7Zu+oefdoyyMYGIPHg='; "
                        "style-src 'unsafe-inline'");
    assert_string_equal(scene_header(scene, "link"),
                        "<" PAGE_URL NEW_JS ">; rel=modulepreload, <https://a.test/a,b>; rel=preload; title=\"c,d\"");
    assert_true(scene_warns(scene, "gone-CCCCCCC3.js"));
}

static void pauses_keep_their_places(void **state)
{
    Scene *scene = *state;
    const char *deployed = PAGE(OLD "<title>t</title>", ROOT("<p>early<p>late"));
    Entry *page = stage(scene, PAGE(OLD "<title>t</title>", ROOT("")), deployed,
                        PAGE("<title>t</title>" NEW "<link rel=stylesheet href=/a.css>", "<nav></nav>" ROOT("")));
    const char *before[] = {"<title>", "<body>", "<p>late"}, *after[] = {"<body>", "<body>", "<p>late"};
    for (size_t i = 0; i < G_N_ELEMENTS(before); i++)
        g_array_append_vals(page->pauses, &(Pause){(uint64_t)(strstr(deployed, before[i]) - deployed), (double)i}, 1);
    scene_open(scene, DOCUMENT_MERGED);
    const char *merged = scene_get(scene, PAGE_URL);
    assert_int_equal(scene->response.pause_count, G_N_ELEMENTS(after));
    for (size_t i = 0; i < G_N_ELEMENTS(after); i++)
        assert_int_equal(scene->response.pauses[i].offset_bytes, strstr(merged, after[i]) - merged);
}

static void serves_either_file_bare(void **state)
{
    Scene *scene = *state;
    Entry *page = stage(scene, PAGE(OLD, ""), PAGE(OLD HOST, ""), PAGE(NEW, ""));
    entry_add_header(page, "content-security-policy", "script-src 'nonce-n1'");
    scene_record_page(scene, PAGE_URL "frame", OLD)->is_page = false;
    scene_open(scene, DOCUMENT_LOCAL);
    assert_string_equal(scene_get(scene, PAGE_URL), PAGE(NEW, ""));
    assert_null(scene_header(scene, "content-security-policy"));
    assert_string_equal(scene_ask(scene, PAGE_URL "frame", (SiteRequest){.fetch_dest = "iframe"}), OLD);
    scene_open(scene, DOCUMENT_RECORDED);
    assert_string_equal(scene_get(scene, PAGE_URL), PAGE(OLD HOST, ""));
    assert_true(scene_warns(scene, "app-AAAAAAA1.js"));
}

static void hints_lead_to_the_dist(void **state)
{
    Scene *scene = *state;
    Entry *page = stage(scene, PAGE(OLD, ""), PAGE(OLD, ""), PAGE(NEW, ""));
    page->server_ms = 300;
    page->hints_ms = 20;
    headers_add(page->hints, "link", "</" OLD_JS ">; rel=preload; as=script, <https://a.test>; rel=preconnect");
    headers_add(page->hints, "link", "</assets/gone-CCCCCCC3.css>; rel=preload; as=style");
    scene_open(scene, DOCUMENT_MERGED);
    scene_get(scene, PAGE_URL);
    assert_int_equal(scene->response.hints_us, 20000);
    assert_int_equal(scene->response.hint_count, 1);
    assert_string_equal(scene->response.hints[0].value,
                        "<" PAGE_URL NEW_JS ">; rel=preload; as=script, <https://a.test>; rel=preconnect");
    assert_true(scene_warns(scene, "103 Early Hints response preloads " PAGE_URL "assets/gone-CCCCCCC3.css"));
}

static void a_bare_file_that_is_emptier_is_flagged(void **state)
{
    Scene *scene = *state;
    stage(scene, NULL, PAGE(OLD, ROOT("<p>a<p>b<p>c<p>d<p>e<p>f")), PAGE(NEW, ROOT("")));
    scene_open(scene, DOCUMENT_LOCAL);
    assert_true(scene_warns(scene, "the page is emptier"));
}

static Entry *record_frame(Scene *scene, const char *url, const char *html)
{
    Entry *frame = scene_record_page(scene, url, html);
    frame->is_page = false;
    return frame;
}

static void frames_follow_the_dist(G_GNUC_UNUSED void **state)
{
    for (int names_build = 0; names_build < 2; names_build++) {
        void *scene;
        assert_int_equal(scene_set_up(&scene), 0);
        stage(scene, names_build ? PAGE(OLD, "") : NULL, PAGE(OLD, ""), PAGE(NEW, ""));
        Entry *plain = record_frame(scene, PAGE_URL "embed/", PAGE(OLD, "old"));
        plain->build_path = names_build ? g_strdup("embed/index.html") : NULL;
        record_frame(scene, PAGE_URL "nonce.html", PAGE("<script nonce=n src=/" OLD_JS "></script>", ""));
        record_frame(scene, PAGE_URL "route", PAGE(OLD, ""));
        record_frame(scene, PAGE_URL "rendered", PAGE(OLD, "markup"));
        record_frame(scene, "https://ads.test/", PAGE(OLD, "ad"));
        scene_record(scene, "GET", PAGE_URL "part.html", "old part");
        scene_write(scene, "embed/index.html", PAGE(NEW, "new"));
        scene_write(scene, "nonce.html", PAGE(NEW, ""));
        scene_write(scene, "part.html", "new part");
        scene_open(scene, DOCUMENT_MERGED);
        assert_string_equal(scene_get(scene, PAGE_URL "embed/"), PAGE(NEW, "new"));
        assert_string_equal(scene_get(scene, PAGE_URL "nonce.html"),
                            PAGE("<script nonce=\"n\" src=/" NEW_JS "></script>", ""));
        assert_string_equal(scene_get(scene, PAGE_URL "route"), PAGE(NEW, ""));
        assert_string_equal(scene_get(scene, PAGE_URL "rendered"), PAGE(NEW, "markup"));
        assert_string_equal(scene_get(scene, "https://ads.test/"), PAGE(OLD, "ad"));
        assert_string_equal(scene_get(scene, PAGE_URL "part.html"), "new part");
        scene_get(scene, PAGE_URL OLD_JS);
        assert_int_equal(((Scene *)scene)->response.status, 404);
        scene_tear_down(&scene);
    }
}

static void each_page_of_a_dist_is_its_own(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, "http://app.test:8080/about", PAGE(OLD, "old about"))->build_path = g_strdup("about.html");
    scene_write(scene, "index.html", PAGE(NEW, "home"));
    scene_write(scene, NEW_JS, "new");
    scene_open(scene, DOCUMENT_MERGED);
    assert_true(scene_warns(scene, "may be another page"));
    scene_write(scene, "about.html", PAGE(NEW, "about"));
    scene_open(scene, DOCUMENT_MERGED);
    assert_false(scene_warns(scene, "may be another page"));
    SiteRequest navigation = {.accept = "text/html,application/xhtml+xml,*/*;q=0.8"};
    assert_string_equal(scene_ask(scene, "http://app.test:8080/about?new", navigation), PAGE(NEW, "about"));
    assert_int_equal(scene->response.source, SOURCE_DOCUMENT);
}

static char *soup(GRand *random)
{
    static const char *const pieces[] = {"<head>",      "</head>",
                                         "<body a=b>",  "</body>",
                                         "</html>",     "<div id=root>",
                                         "</div>",      "<b>",
                                         "</b>",        "<p>",
                                         "</p>",        "<table>",
                                         "<td>",        "</table>",
                                         "<a href=x>",  "</a>",
                                         "text",        " ",
                                         "\r\n",        "\xff",
                                         "<!--c-->",    "<template>",
                                         "</template>", "<svg>",
                                         "</svg>",      "<style nonce=n>a{}</style>",
                                         "</>",         "<br/>",
                                         "<i x x=1 y>", (OLD),
                                         (HOST)};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 14); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, false);
}

static void in_any_soup_the_new_bundle_loads_and_the_old_does_not(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 150; round++) {
        void *scene;
        assert_int_equal(scene_set_up(&scene), 0);
        g_autofree char *built = soup(random), *deployed = soup(random), *rest = soup(random);
        g_autofree char *local = g_strconcat(NEW, strstr(rest, OLD_JS) ? "" : rest, NULL);
        stage(scene, round % 2 ? built : NULL, deployed, local);
        scene_open(scene, DOCUMENT_MERGED);
        const char *merged = scene_get(scene, PAGE_URL);
        if (!strstr(merged, NEW_JS) || strstr(merged, OLD_JS))
            fail_msg("built %s\ndeployed %s\nlocal %s\nmerged %s", built, deployed, local, merged);
        scene_tear_down(&scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges),
        scene_test(follows_the_host_to_its_cdn),
        scene_test(fits_the_headers_to_the_dist),
        scene_test(pauses_keep_their_places),
        scene_test(serves_either_file_bare),
        scene_test(hints_lead_to_the_dist),
        scene_test(a_bare_file_that_is_emptier_is_flagged),
        cmocka_unit_test(frames_follow_the_dist),
        scene_test(each_page_of_a_dist_is_its_own),
        cmocka_unit_test(in_any_soup_the_new_bundle_loads_and_the_old_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
