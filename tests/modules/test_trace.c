#include "modules/trace/source.h"
#include "modules/trace/strip.h"
#include "modules/trace/trace.h"

#include "base/scratch.h"

#include <math.h>
#include <stdio.h>
#include <zlib.h>

/* JSON is written with ' for ". */
#define AT(pid, tid) "'pid':" #pid ",'tid':" #tid
#define MAIN AT(1, 1)
#define X(where, name, ts, dur, more) "{'ph':'X'," where ",'name':'" name "','ts':" #ts ",'dur':" #dur more "},"
#define EVENT(ph, where, name, ts, more) "{'ph':'" ph "'," where ",'name':'" name "','ts':" #ts more "},"
#define DATA(members) ",'args':{'data':{" members "}}"
#define NAMED(where, what, name) EVENT("M", where, what "_name", 0, ",'args':{'name':'" name "'}")
#define RENDERER(pid, script_us) \
    NAMED(AT(pid, 1), "thread", "CrRendererMain") X(AT(pid, 1), "FunctionCall", 10, script_us, "")
#define CATEGORIES                                         \
    EVENT("I", MAIN, "a", 1, ",'cat':'devtools.timeline'") \
    EVENT("I", MAIN, "b", 1, ",'cat':'disabled-by-default-devtools.timeline'")
#define LAYOUT "{'ph':'X'," MAIN ",'name':'Layout','ts':10,'dur':7}"
#define PROFILE \
    "{'nodes':[{'id':1,'callFrame':{'functionName':'r'}}],'startTime':0,'endTime':5,'samples':[1],'timeDeltas':[1]}"

static void write_bytes(const char *bytes, size_t size)
{
    FILE *file = fopen("t.json", "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void write_json(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    write_bytes(json, strlen(json));
}

static Trace *read_written(void)
{
    Trace *trace;
    g_autoptr(CallTree) profile = NULL;
    g_autoptr(GError) error = NULL;
    if (!trace_read_any("t.json", &trace, &profile, &error))
        fail_msg("%s", error->message);
    assert_non_null(trace);
    return trace;
}

static Trace *read_events(const char *events)
{
    g_autofree char *text = g_strconcat("{'traceEvents':[", events, "{}]}", NULL);
    write_json(text);
    return read_written();
}

static void assert_refused(const char *path, const char *cause)
{
    Trace *trace;
    CallTree *profile;
    GError *error = NULL;
    assert_false(trace_read_any(path, &trace, &profile, &error));
    assert_contains(error->message, path);
    assert_error_says(error, cause);
}

/* Each activity that has time, as KEY=WALL/EVENTS. */
static void assert_sums(const Trace *trace, const char *expected)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (trace->sums[activity].wall_us)
            g_string_append_printf(all, "%s=%g/%u ", activity_key(activity), trace->sums[activity].wall_us,
                                   (unsigned)trace->sums[activity].events);
    assert_string_equal(g_strchomp(all->str), expected);
}

static const TraceThread *thread_at(const Trace *trace, guint index)
{
    assert_true(index < trace->threads->len);
    return trace->threads->pdata[index];
}

/* Each node that has time, as NAME<PARENT=SELF. */
static void assert_calls(const CallTree *tree, const char *expected)
{
    g_autofree NodeTime *times = tree_times(tree, INFINITY);
    g_autoptr(GString) all = g_string_new(NULL);
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        const CallNode *node = tree_node(tree, i);
        if (times[i].self_us)
            g_string_append_printf(all, "%s%s%s=%g ", node->name, node->parent ? "<" : "",
                                   node->parent ? tree_node(tree, node->parent)->name : "", times[i].self_us);
    }
    assert_string_equal(g_strchomp(all->str), expected);
}

static void assert_warns(const Trace *trace, const char *part)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < trace->warnings->len; i++)
        g_string_append(all, trace->warnings->pdata[i]);
    assert_contains(all->str, part);
}

static void every_form_reads_alike(void **state G_GNUC_UNUSED)
{
    static const char *const forms[] = {
        "[" LAYOUT "]",
        "[" LAYOUT ",\n]",
        "\xEF\xBB\xBF\r\n{ 'metadata' : {'a':['}']},\r\n\t'traceEvents' : [ " LAYOUT " , null ] , 'x' : 1 }\r\n",
        "[{ 'dur' : 0.7e1 , 'ts' : 10.25, 'name':'Layout', 'tid':'main', 'pid':'1', 'ph':'X' }]",
        "[" EVENT("E", MAIN, "Layout", 17, "") EVENT("B", MAIN, "Layout", 10, "") "]",
        "[" EVENT("B", MAIN, "Layout", 10, "") "{'ph':'E'," MAIN ",'ts':17}]",
        "[" EVENT("E", MAIN, "Paint", 5, "") EVENT("B", MAIN, "Layout", 10, "") X(AT(1, 2), "Other", 1, 16, "") "]",
        "[" EVENT("B", AT(1, 2), "RasterTask", 2, "") LAYOUT "]",
        "[" X(MAIN, "Layout", 10, -1, "") X(AT(1, 2), "Other", 1, 16, "") X(AT(2, 2), "Other", 1, 99, "") "]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        write_json(forms[i]);
        g_autoptr(Trace) trace = read_written();
        assert_sums(trace, "layout=7/1");
    }
    write_json("[" LAYOUT ",\n");
    g_autoptr(Trace) unclosed = read_written();
    assert_warns(unclosed, "may be cut short");

    write_json("{'traceEvents':[" LAYOUT "],'metadata':{'other':1,'reprise':{'phase':'scroll'}}}");
    g_autoptr(Trace) described = read_written();
    g_autoptr(json_t) facts = trace_metadata(described, "reprise");
    assert_string_equal(json_text_at(facts, "phase"), "scroll");
    assert_null(trace_metadata(described, "absent"));

    static const char *const profiles[] = {PROFILE, "\xEF\xBB\xBF" PROFILE, "{'profile':" PROFILE "}"};
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++) {
        Trace *trace;
        g_autoptr(CallTree) profile = NULL;
        write_json(profiles[i]);
        assert_true(trace_read_any("t.json", &trace, &profile, NULL));
        assert_null(trace);
        assert_near(profile->end_us, 5, 0);
    }
}

static void the_window_may_end_anywhere(void **state G_GNUC_UNUSED)
{
    const char *tail =
        "'n':12345,'traceEvents':[" X(MAIN, "Layout", 10, 1234, ",'args':{'a':'\\\\\\''}") "{}],'m':true}";
    for (size_t inside = 0; inside <= strlen(tail); inside++) {
        g_autofree char *padding = g_strnfill(SOURCE_FIRST_BYTES - inside - strlen("{'p':'',"), 'p');
        g_autofree char *text = g_strconcat("{'p':'", padding, "',", tail, NULL);
        write_json(text);
        g_autoptr(Trace) trace = read_written();
        assert_sums(trace, "layout=1234/1");
    }
}

static void gzip_is_read_and_checked(void **state G_GNUC_UNUSED)
{
    gzFile file = gzopen("t.json", "wb1");
    gzputs(file, "[");
    for (int i = 0; i < 10000; i++)
        gzprintf(file, "{\"ph\":\"X\",\"name\":\"Layout\",\"ts\":%d,\"dur\":2},\n", i * 10);
    gzputs(file, "{}]");
    gzclose(file);
    g_autoptr(Trace) trace = read_written();
    assert_sums(trace, "layout=20000/10000");

    g_autofree char *packed = NULL;
    size_t size;
    assert_true(g_file_get_contents("t.json", &packed, &size, NULL));
    write_bytes(packed, size / 2);
    assert_refused("t.json", "gzip data is cut short");
    packed[size - 6] ^= 1;
    write_bytes(packed, size);
    assert_refused("t.json", "gzip data is damaged");
}

static void too_much_is_refused(void **state G_GNUC_UNUSED)
{
    write_json("[");
    assert_int_equal(truncate("t.json", TRACE_MAX_BYTES + 1), 0);
    assert_refused("t.json", "more than 2 GB");

    g_autofree char *filling = g_strnfill(1000 * 1000, 'a'), *member = NULL;
    gzFile file = gzopen("t.json", "wb");
    gzprintf(file, "\"");
    gzputs(file, filling);
    gzprintf(file, "\",");
    gzclose(file);
    size_t size;
    assert_true(g_file_get_contents("t.json", &member, &size, NULL));
    file = gzopen("t.json", "wb");
    gzputs(file, "[");
    gzclose(file);
    FILE *bomb = fopen("t.json", "ab");
    for (int i = 0; i < 300; i++)
        assert_int_equal(fwrite(member, size, 1, bomb), 1);
    fclose(bomb);
    assert_refused("t.json", "over 100 times its size");
}

static void other_files_are_named(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {"hello", "not JSON"},
        {"[]", "neither a trace nor"},
        {"[1,{'a':2}]", "neither a trace nor"},
        {"{'name':'app'}", "neither a trace nor"},
        {"{'traceEvents':[]}", "no events"},
        {"[" NAMED(MAIN, "thread", "CrRendererMain") "]", "no work"},
        {"[" LAYOUT LAYOUT "]", "not valid JSON, at byte 59"},
        {"[" LAYOUT "][]", "not valid JSON"},
        {"{'snapshot':{'meta':{}},'nodes':[1", "heap snapshot"},
        {"{'head':{'callFrame':{},'selfSize':0}}", "heap profile"},
        {"{'log':{'entries':[]}}", "HAR"},
        {"{'$schema':'x','shared':{},'profiles':[]}", "speedscope"},
        {"{'meta':{},'libs':[],'threads':[]}", "Firefox"},
        {"{'markers':[],'ticks':[],'profile':{}}", "Firefox"},
        {"{'lighthouseVersion':'12'}", "--save-assets"},
        {"v8-version,12,4\n", "V8 log"},
        {"PK\x03\x04", "zip"},
        {"\xFF\xFE[", "UTF-16"},
        {"\n\x5b\x32\x08\x01", "Perfetto"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_json(cases[i][0]);
        assert_refused("t.json", cases[i][1]);
    }
    write_bytes("[\0]\0", 4);
    assert_refused("t.json", "UTF-16");
    assert_refused(".", "folder");
    assert_refused("absent.json", "No such file");

    const char *whole = "{'traceEvents':[" X(MAIN, "Layout", 1, 2.5, DATA("'a':[true]")) LAYOUT "],'metadata':{}}";
    for (size_t length = 1; length < strlen(whole); length++) {
        g_autofree char *part = g_strndup(whole, length);
        write_json(part);
        assert_refused("t.json", "cut short");
    }
}

static void nothing_counts_twice(void **state G_GNUC_UNUSED)
{
    /* clang-format off */
    g_autoptr(Trace) trace = read_events(CATEGORIES
        X(MAIN, "RunTask", 0, 1000, "")
        X(MAIN, "EventDispatch", 0, 500, ",'tdur':400")
        X(MAIN, "FunctionCall", 10, 480, ",'tdur':390")
        X(MAIN, "V8.StackGuard", 20, 80, ",'tdur':80")
        X(MAIN, "MinorGC", 30, 50, ",'tdur':20")
        X(MAIN, "V8.GC_SCAVENGER", 31, 40, ",'tdur':15")
        X(MAIN, "RecalculateStyles", 100, 30, "")
        X(MAIN, "Layout", 130, 70, ",'tdur':60")
        X(MAIN, "PrePaint", 600, 5, "") X(MAIN, "Paint", 610, 20, "")
        X(AT(1, 2), "RasterTask", 0, 100, "")
        X(AT(1, 2), "Decode LazyPixelRef", 10, 60, "") X(AT(1, 2), "Decode Image", 11, 50, "")
        X(AT(1, 3), "V8.GC_SCAVENGER_BACKGROUND_SCAVENGE_PARALLEL", 35, 25, ",'tdur':25")
        X(AT(1, 3), "v8.parseOnBackground", 100, 900, ",'tdur':12")
        X(AT(1, 3), "v8.parseOnBackgroundWaiting", 105, 890, ",'tdur':2"));
    /* clang-format on */
    assert_sums(trace, "script=360/1 style=30/1 layout=70/1 paint=25/1 raster=40/1 decode=60/1 gc=75/1");
    assert_near(trace->sums[ACTIVITY_SCRIPT].cpu_us, 400 - 20 - 30 - 60 + 10, 0);
    assert_near(trace->sums[ACTIVITY_GC].cpu_us, 45, 0);
    assert_int_equal(trace->warnings->len, 0);
}

static void what_is_missing_is_told(void **state G_GNUC_UNUSED)
{
    g_autoptr(Trace) trace = read_events(X(MAIN, "MinorGC", 0, 5, ",'cat':'devtools.timeline,v8'") X(
        MAIN, "Layout", 9, null, "") NAMED(MAIN, "process", "node") EVENT("M", MAIN, "trace_buffer_overflowed", 0, ""));
    assert_true(trace->is_recorded[ACTIVITY_GC] && !trace->is_recorded[ACTIVITY_SCRIPT]);
    assert_true(isnan(trace->sums[ACTIVITY_GC].cpu_us));
    assert_warns(trace, "Not measured: script, style, layout, paint.");
    assert_warns(trace, "Not measured: raster, decode.");
    assert_warns(trace, "no usable time");
    assert_warns(trace, "buffer was full");
}

/* clang-format off */
#define PROCESSES                                                                                                 \
    RENDERER(1, 1) RENDERER(2, 2) RENDERER(3, 4) RENDERER(4, 8) RENDERER(5, 16)                                   \
    NAMED(AT(5, 0), "process", "WebUI Top Renderer")                                                              \
    NAMED(AT(6, 1), "thread", "CrBrowserMain") X(AT(6, 2), "RasterTask", 0, 1000, "")                             \
    NAMED(AT(7, 0), "process", "GPU Process")                                                                     \
    X(AT(7, 1), "GPUTask", 0, 50, DATA("'renderer_pid':1")) X(AT(7, 1), "GPUTask", 100, 50, DATA("'renderer_pid':5")) \
    X(AT(7, 1), "RasterDecoderImpl::DoRasterCHROMIUM", 1, 30, "")                                                 \
    X(AT(7, 1), "RasterDecoderImpl::DoRasterCHROMIUM", 101, 40, "")                                               \
    EVENT("I", AT(4, 1), "CommitLoad", 1, DATA("'frame':'X','url':'chrome-extension://x/'"))

static void only_the_pages_processes_count(void **state G_GNUC_UNUSED)
{
    g_autoptr(Trace) named = read_events(PROCESSES
        EVENT("I", AT(6, 1), "TracingStartedInBrowser", 1, DATA("'frames':[{'frame':'A','processId':5,'url':'chrome://newtab/'}]"))
        EVENT("I", AT(6, 1), "FrameCommittedInBrowser", 2, DATA("'frame':'A','processId':1,'url':'https://a.test/'"))
        EVENT("I", AT(6, 1), "FrameCommittedInBrowser", 3, DATA("'frame':'B','parent':'A','url':'https://b.test/'"))
        EVENT("I", AT(6, 1), "ProcessReadyInBrowser", 4, DATA("'frame':'B','processId':2")));
    assert_sums(named, "script=3/2 raster=30/0");
    assert_int_equal(thread_at(named, 0)->pid, 1);

    g_autoptr(Trace) old = read_events(PROCESSES EVENT("I", AT(2, 1), "TracingStartedInPage", 1, DATA("'page':'0x1'")));
    assert_sums(old, "script=2/1");

    g_autoptr(Trace) unnamed = read_events(PROCESSES
        EVENT("I", AT(2, 1), "CommitLoad", 1, DATA("'frame':'A','isMainFrame':true,'url':'https://a.test/'"))
        EVENT("I", AT(3, 1), "CommitLoad", 1, DATA("'frame':'B','isMainFrame':false,'url':'https://b.test/'")));
    assert_sums(unnamed, "script=7/3 raster=30/0");
    assert_int_equal(thread_at(unnamed, 0)->pid, 2);
    assert_warns(unnamed, "3 processes");
}

static void events_are_frames_between_the_marks(void **state G_GNUC_UNUSED)
{
    g_autoptr(Trace) trace = read_events(RENDERER(2, 500)
        X(MAIN, "Paint", 0, 5, "") X(MAIN, "RunTask", 10, 50, "") X(MAIN, "Layout", 70, 40, ",'tdur':20")
        X(MAIN, "FunctionCall", 15, 40, DATA("'functionName':'caf\\u00e9','url':'a.js','lineNumber':3,'columnNumber':1"))
        EVENT("I", MAIN, "TimeStamp", 20, DATA("'message':'" TRACE_START_MARK "'"))
        EVENT("R", MAIN, TRACE_END_MARK, 80, ""));
    assert_sums(trace, "script=35/1 layout=10/1");
    assert_near(trace->sums[ACTIVITY_LAYOUT].cpu_us, 5, 0);
    assert_true(trace->is_marked && trace->start_us == 20 && trace->end_us == 80 && !thread_at(trace, 0)->is_sampled);
    const CallTree *calls = thread_at(trace, 0)->calls;
    assert_calls(calls, "(idle)=10 RunTask=5 café<RunTask=35 Layout=10");
    const CallNode *first = tree_node(calls, g_array_index(calls->samples, CallSample, 0).node);
    assert_true(first->has_script && g_str_equal(first->url, "a.js") && first->line == 2 && first->column == 0);
}

#define NODE(id, parent, name) "{'id':" #id ",'parent':" #parent ",'callFrame':{'functionName':'" name "'}}"
#define ROOT "{'id':1,'callFrame':{'functionName':'(root)'}}"
#define CHUNK(id, ts, nodes, samples, deltas, more) \
    EVENT("P", AT(1, 9), "ProfileChunk", ts, ",'id':'" id "'" DATA("'cpuProfile':{'nodes':[" nodes "],'samples':[" samples "]},'timeDeltas':[" deltas "]" more))

static void samples_go_to_the_thread_that_was_sampled(void **state G_GNUC_UNUSED)
{
    g_autoptr(Trace) trace = read_events(RENDERER(1, 5)
        CHUNK("0x1", 300, NODE(3, 2, "b"), "3,2,8", "20,-5,25", ",'endTime':153")
        CHUNK("0x2", 200, ROOT "," NODE(2, 1, "w"), "2, 2", "1, 7", "")
        CHUNK("0x1", 200, ROOT "," NODE(2, 1, "a"), "2", "10", "")
        CHUNK("0x3", 200, ROOT, "1", "1", "")
        EVENT("P", MAIN, "Profile", 101, ",'id':'0x1'" DATA("'startTime':100"))
        EVENT("P", AT(1, 2), "Profile", 101, ",'id':'0x2'" DATA("'startTime':100"))
        EVENT("I", AT(1, 3), "CpuProfile", 900, DATA("'cpuProfile':{'nodes':[{'id':1,'callFrame':{'functionName':'(root)'},"
            "'children':[2]},{'id':2,'callFrame':{'functionName':'old'}}],'startTime':0,'endTime':9,'samples':[2],'timeDeltas':[5]}")));
    assert_int_equal(trace->threads->len, 3);
    assert_true(thread_at(trace, 0)->is_sampled && thread_at(trace, 1)->tid == 2);
    assert_calls(thread_at(trace, 0)->calls, "a=20 b<a=20 (unknown)=3");
    assert_calls(thread_at(trace, 1)->calls, "w=7");
    assert_calls(thread_at(trace, 2)->calls, "old=4");
    assert_warns(trace, "(unknown)");
    assert_warns(trace, "left out: 1");
}

#define SCRIPTED(id, parent, name, url) "{'id':" #id ",'parent':" #parent ",'callFrame':{'functionName':'" name "','url':'" url "'}}"

static void our_own_scripts_are_not_the_pages(void **state G_GNUC_UNUSED)
{
    g_autoptr(Trace) trace = read_events(EVENT("R", MAIN, TRACE_END_MARK, 900, "")
        X(MAIN, "FireAnimationFrame", 0, 50, "") X(MAIN, "FunctionCall", 5, 40, DATA("'url':'reprise:workload'"))
        X(MAIN, "v8.compile", 6, 2, "") X(MAIN, "Layout", 10, 20, "")
        X(MAIN, "RunMicrotasks", 100, 100, "") X(MAIN, "RunMicrotasks", 200, 100, "") X(MAIN, "RunMicrotasks", 400, 3, "")
        EVENT("P", MAIN, "Profile", 0, ",'id':'0x1'")
        CHUNK("0x1", 500, ROOT "," SCRIPTED(2, 1, "report", "reprise:observer") "," NODE(3, 2, "Intl") ","
              SCRIPTED(4, 1, "page", "a.js") "," SCRIPTED(5, 4, "now", TRACE_STAND_IN_URL), "3,2,5,1", "110,100,10,80", ""));
    assert_sums(trace, "script=103/2 layout=20/1");
    const CallNode *now = tree_node(thread_at(trace, 0)->calls, 4);
    assert_true(g_str_equal(now->name, "now") && !*now->url && !now->has_script);
}

static void work_that_is_not_shown_is_told(void **state G_GNUC_UNUSED)
{
    write_json("{'traceEvents':[" RENDERER(1, 50000)
        EVENT("P", MAIN, "Profile", 10, ",'id':'0x1'") CHUNK("0x1", 200, ROOT, "1", "20000", "")
        NAMED(AT(7, 1), "thread", "CrGpuMain") X(AT(7, 1), "GPUTask", 0, 12000, DATA("'renderer_pid':1"))
        "{}],'metadata':{'trace_processor_stats':{'traced_buf':[{'chunks_discarded':3}]}}}");
    g_autoptr(Trace) trace = read_written();
    assert_warns(trace, "50 ms of script, 30 ms ran before or after");
    assert_warns(trace, "GPU process worked 12 ms");
    assert_warns(trace, "buffer was full");
}
/* clang-format on */

static void thinning_keeps_each_nodes_time(void **state G_GNUC_UNUSED)
{
    Strip *strip = strip_new(-INFINITY, INFINITY, 10);
    uint32_t nodes[] = {strip_add_state(strip, "a"), strip_add_state(strip, "b")};
    for (int i = 0; i < 1000; i++) {
        strip_add_sample(strip, i * 10, nodes[0]);
        strip_add_sample(strip, i * 10 + 3, nodes[1]);
    }
    g_autoptr(CallTree) tree = strip_finish(strip, 10000);
    assert_calls(tree, "a=3000 b=7000");
    assert_int_equal(tree->samples->len, 200);
}

/* --- Random traces, against painting each microsecond with the innermost activity. */

enum { RANDOM_US = 300, RANDOM_THREADS = 3 };

static const char *const random_names[] = {"FunctionCall", "UpdateLayoutTree", "Layout",  "Paint",
                                           "RasterTask",   "Decode Image",     "MajorGC", "RunTask"};

typedef struct {
    GRand *rand;
    GPtrArray *events;
    int tid;
    int painted[RANDOM_US];
} Painter;

/* What is within an event ends before it, so that no order of the file leaves their nesting in doubt. */
static void add_random_events(Painter *painter, int from_us, int to_us)
{
    for (int start_us = from_us, end_us; (start_us += g_rand_int_range(painter->rand, 0, 9)) < to_us;
         start_us = end_us) {
        end_us = g_rand_int_range(painter->rand, start_us, to_us) + 1;
        int kind = g_rand_int_range(painter->rand, 0, G_N_ELEMENTS(random_names));
        for (int us = start_us; kind < ACTIVITY_COUNT && us < end_us; us++)
            painter->painted[us] = kind;
        g_autofree char *head = g_strdup_printf("{'pid':1,'tid':%d,'name':'%s'", painter->tid, random_names[kind]);
        bool is_pair = g_rand_boolean(painter->rand) && end_us - start_us > 2 && start_us > from_us && end_us < to_us;
        if (is_pair) {
            g_ptr_array_add(painter->events, g_strdup_printf("%s,'ph':'B','ts':%d},", head, start_us));
            g_ptr_array_add(painter->events, g_strdup_printf("%s,'ph':'E','ts':%d},", head, end_us));
        } else {
            g_ptr_array_add(painter->events,
                            g_strdup_printf("%s,'ph':'X','ts':%d,'dur':%d},", head, start_us, end_us - start_us));
        }
        add_random_events(painter, start_us, end_us - 1);
    }
}

static void random_traces_match_a_brute_force_sum(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
        int from_us = g_rand_int_range(rand, 0, RANDOM_US / 2), to_us = g_rand_int_range(rand, from_us, RANDOM_US);
        g_ptr_array_add(events, g_strdup_printf("{'ph':'R'," MAIN ",'name':'" TRACE_START_MARK "','ts':%d},", from_us));
        g_ptr_array_add(events, g_strdup_printf("{'ph':'R'," MAIN ",'name':'" TRACE_END_MARK "','ts':%d},", to_us));
        int expected_us[ACTIVITY_COUNT + 1] = {0};
        for (int tid = 1; tid <= RANDOM_THREADS; tid++) {
            Painter painter = {rand, events, tid, {0}};
            for (int us = 0; us < RANDOM_US; us++)
                painter.painted[us] = ACTIVITY_COUNT;
            add_random_events(&painter, 0, RANDOM_US);
            for (int us = from_us; us < to_us; us++)
                expected_us[painter.painted[us]]++;
        }
        g_autoptr(GString) text = g_string_new(NULL);
        while (events->len) {
            g_autofree char *event = g_ptr_array_steal_index_fast(events, g_rand_int(rand) % events->len);
            g_string_append(text, event);
        }
        g_autoptr(Trace) trace = read_events(text->str);
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            if (trace->sums[activity].wall_us != expected_us[activity])
                fail_msg("seed %u: %s is %g, not %d", seed, activity_key(activity), trace->sums[activity].wall_us,
                         expected_us[activity]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_form_reads_alike),
        scratch_test(the_window_may_end_anywhere),
        scratch_test(gzip_is_read_and_checked),
        scratch_test(too_much_is_refused),
        scratch_test(other_files_are_named),
        scratch_test(nothing_counts_twice),
        scratch_test(what_is_missing_is_told),
        scratch_test(only_the_pages_processes_count),
        scratch_test(events_are_frames_between_the_marks),
        scratch_test(samples_go_to_the_thread_that_was_sampled),
        scratch_test(our_own_scripts_are_not_the_pages),
        scratch_test(work_that_is_not_shown_is_told),
        cmocka_unit_test(thinning_keeps_each_nodes_time),
        scratch_test(random_traces_match_a_brute_force_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
