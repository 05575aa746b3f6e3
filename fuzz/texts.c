/* The small parsers of text. The first byte chooses one. */
#include "archives/request.h"
#include "archives/suspects.h"
#include "base/json.h"
#include "base/log.h"
#include "base/outline.h"
#include "base/shell.h"
#include "base/url.h"
#include "browser/frames.h"
#include "browser/requests.h"
#include "browser/settle.h"
#include "browser/wire.h"
#include "browser/workload/keys.h"
#include "harness/config/config.h"
#include "harness/config/cookie.h"
#include "harness/config/storage_state.h"
#include "harness/config/workload_file.h"
#include "recorder/shape.h"
#include "shaper/trace.h"
#include "support/fuzz.h"

#include <string.h>

static size_t count_values(json_t *json)
{
    size_t count = 1, index;
    const char *key;
    json_t *inner;
    json_array_foreach(json, index, inner) count += count_values(inner);
    json_object_foreach(json, key, inner) count += count_values(inner);
    return count;
}

static size_t count_children(Span text)
{
    bool is_list = *text.start == '[';
    Span rest = outline_inside(text, is_list ? '[' : '{');
    size_t count = 0;
    for (Outlined child; (is_list ? outline_item : outline_member)(&rest, &child) == OUTLINE_VALUE; count++)
        REQUIRE(child.text.start > text.start && child.text.start + child.text.length < text.start + text.length);
    return count;
}

static void check_outline(FuzzInput *input)
{
    g_autoptr(GBytes) bytes = fuzz_take_bytes(input);
    Span whole = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)}, rest = whole;
    Outlined value;
    OutlineStep step = outline_value(&rest, &value);
    REQUIRE(rest.start + rest.length == whole.start + whole.length);
    size_t children = step == OUTLINE_VALUE ? count_children(value.text) : 0;

    /* jansson skips a NUL after a number, which is no JSON. */
    size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    g_autoptr(json_t) json = json_loadb(whole.start, whole.length, flags, NULL);
    if (!json || step == OUTLINE_TOO_DEEP || memchr(whole.start, '\0', whole.length))
        return;
    REQUIRE(step == OUTLINE_VALUE && value.values == count_values(json));
    REQUIRE(children == json_array_size(json) + json_object_size(json) && value.longest_list >= json_array_size(json));
}

static void check_script_json(FuzzInput *input)
{
    g_autofree char *text = fuzz_take_text(input);
    g_autoptr(json_t) strict = json_loads(text, 0, NULL);
    g_autoptr(json_t) lenient = json_parse_from_script(text, 0, NULL);
    REQUIRE(!strict || json_equal(strict, lenient));
}

static void check_url(FuzzInput *input)
{
    g_autofree char *url = fuzz_take_text(input);
    g_autofree char *shown = url_for_message(url), *origin = url_origin(url), *host = url_host(url);
    REQUIRE(!strpbrk(shown, "?#") && !origin == !host);
    REQUIRE(!origin || g_str_has_prefix(origin, "http://") || g_str_has_prefix(origin, "https://"));
    g_autofree char *same_origin = origin ? url_origin(origin) : NULL;
    REQUIRE(g_strcmp0(origin, same_origin) == 0);
    g_autofree char *reference = fuzz_take_text(input);
    g_autofree char *resolved = url_resolve(url, reference);
    REQUIRE(!resolved || g_uri_peek_scheme(resolved));
}

/* A recorded URL is scrubbed once more than the request that it must match. */
static void check_scrub(FuzzInput *input)
{
    const Archive salted = {.salt = "00"};
    g_autofree char *url = fuzz_take_text(input);
    g_autofree char *once = request_scrub_reference(&salted, url), *twice = request_scrub_reference(&salted, once);
    REQUIRE(g_str_equal(once, twice));
}

static void check_suspect(G_GNUC_UNUSED void *data, const Suspect *suspect)
{
    g_autoptr(GRegex) pattern = g_regex_new(suspect->pattern, G_REGEX_RAW, 0, NULL);
    REQUIRE(pattern && *suspect->kind);
}

static void check_suspects(FuzzInput *input)
{
    g_autoptr(GBytes) text = fuzz_take_bytes(input);
    suspects_find(g_bytes_get_data(text, NULL), g_bytes_get_size(text), check_suspect, NULL);
}

static void check_output(FuzzInput *input)
{
    g_autofree char *text = fuzz_take_text(input);
    g_autofree char *printable = log_printable(text), *word = shell_word(text);
    REQUIRE(g_utf8_validate(printable, -1, NULL) && !strpbrk(printable, "\a\b\r\n\033") &&
            !strstr(printable, "\xc2\x9b"));
    g_autofree char *unquoted = g_shell_unquote(word, NULL);
    REQUIRE(g_strcmp0(unquoted, text) == 0);
}

static void check_trace(FuzzInput *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LinkTrace) trace = link_trace_parse((const char *)input->data, input->size, &error);
    fuzz_require_outcome(trace, error);
    for (uint64_t i = 1; trace && i < 50; i++) {
        int64_t time_ns = link_trace_time_ns(trace, i);
        uint64_t first = link_trace_index(trace, time_ns);
        REQUIRE(time_ns >= link_trace_time_ns(trace, i - 1) && first <= i);
        REQUIRE(link_trace_time_ns(trace, first) == time_ns && link_trace_mean_mbps(trace) > 0);
    }
}

static void check_cookies(const SiteState *state)
{
    for (guint i = 0; i < state->cookies->len; i++) {
        const Cookie *cookie = state->cookies->pdata[i];
        REQUIRE(!strpbrk(cookie->name, "\r\n;") && !strpbrk(cookie->value, "\r\n;") && cookie->domain);
        REQUIRE(strlen(cookie->name) + strlen(cookie->value) <= COOKIE_MAX_BYTES);
    }
}

static void check_config(FuzzInput *input)
{
    g_autofree char *path = fuzz_write("config.json", input->data, input->size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_read(path, &error);
    fuzz_require_outcome(config, error);
    for (guint i = 0; config && i < config->variants->len; i++) {
        const ConfigVariant *variant = config->variants->pdata[i];
        g_autofree char *origin = url_origin(variant->url), *usual = url_origin(config->url);
        REQUIRE(origin && g_strcmp0(origin, usual) == 0 && !strchr(variant->name, '/'));
        check_cookies(variant->cookies);
    }
}

static void check_storage_state(FuzzInput *input)
{
    g_autofree char *path = fuzz_write("state.json", input->data, input->size);
    g_autoptr(GError) error = NULL;
    g_autoptr(SiteState) state = storage_state_read(path, &error);
    fuzz_require_outcome(state, error);
    if (state)
        check_cookies(state);
}

static void check_workload(FuzzInput *input)
{
    g_autofree char *path = fuzz_write("workload.json", input->data, input->size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Workload) workload = workload_read(path, &error);
    fuzz_require_outcome(workload, error);
    for (guint i = 0; workload && i < workload->phases->len; i++) {
        const GArray *steps = g_array_index(workload->phases, Phase, i).steps;
        for (guint k = 0; k < steps->len; k++) {
            const Step *step = &g_array_index(steps, Step, k);
            g_autoptr(json_t) events = step->kind == STEP_KEY ? keys_press(step->text, NULL) : NULL;
            REQUIRE(step->times >= 1 && (step->kind != STEP_KEY || json_array_size(events) >= 2));
        }
    }
}

static void overwrite_leaf(void *data, const Leaf *leaf)
{
    if (leaf->kind == LEAF_JWT || leaf->kind == LEAF_BASE64)
        shape_walk_inside(leaf->text, overwrite_leaf, data);
    for (char *at = leaf->text; leaf->kind == LEAF_TEXT && *at; at++)
        if (g_ascii_islower(*at))
            *at = 'x';
}

static void check_shape(FuzzInput *input)
{
    g_autofree char *value = fuzz_take_text(input);
    size_t length = strlen(value);
    shape_walk(value, length % 2, overwrite_leaf, NULL);
    REQUIRE(strlen(value) == length);
}

static void check_netlog(FuzzInput *input)
{
    g_autofree char *text = fuzz_take_text(input);
    g_autoptr(json_t) events = json_parse_from_script(text, 0, NULL);
    g_autoptr(FrameLog) frames = frame_log_new();
    frame_log_add(frames, events);
    frame_log_find(frames, "key");
    WireReader *reader = wire_reader_new();
    wire_reader_add(reader, events);
    g_autoptr(WireLog) log = wire_reader_finish(reader);
    for (guint i = 0; i < log->requests->len; i++) {
        const WireRequest *request = log->requests->pdata[i];
        REQUIRE(!request->connection || g_ptr_array_find(log->connections, request->connection, NULL));
    }
}

/* Each section is a message. */
static void check_devtools(FuzzInput *input)
{
    g_autoptr(Load) load = load_new();
    g_autoptr(Requests) requests = requests_new(load, "main", true);
    g_autoptr(Settle) settle = settle_new("main", 100, "/gate");
    for (int now_ms = 0; input->size; now_ms += 10) {
        g_autofree char *text = fuzz_take_text(input);
        g_autoptr(json_t) message = json_parse_from_script(text, 0, NULL);
        DevtoolsEvent event = {"session", json_text_at(message, "method"), json_object_get(message, "params")};
        if (!event.method)
            continue;
        requests_note_event(requests, &event);
        settle_note_event(settle, &event, now_ms);
    }
    requests_finish(requests);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        REQUIRE(request->method && request->url);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const checks[128])(FuzzInput *) = {
        ['c'] = check_config,        ['d'] = check_devtools, ['n'] = check_netlog, ['j'] = check_script_json,
        ['l'] = check_storage_state, ['o'] = check_outline,  ['p'] = check_output, ['s'] = check_shape,
        ['t'] = check_trace,         ['u'] = check_url,      ['r'] = check_scrub,  ['e'] = check_suspects,
        ['w'] = check_workload,
    };
    FuzzInput input = {data, size};
    void (*check)(FuzzInput *) = checks[fuzz_take_byte(&input) % G_N_ELEMENTS(checks)];
    if (check)
        check(&input);
    return 0;
}
