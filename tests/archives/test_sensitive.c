#include "archives/edit/censor.h"
#include "archives/sensitive.h"
#include "archives/suspects.h"
#include "sample.h"

/* In two halves, so that no scanner takes this file for a leak. */
#define RANDOM "9fK2mQ7xLp0Zr8Tb3Vn5Hc"
#define JWT                 \
    "ey"                    \
    "JhbGciOiJIUzI1NiJ9.ey" \
    "JzdWIiOiIxMjMifQ." RANDOM

typedef struct {
    guint count;
    const char *kind;
    char pattern[400];
} Seen;

static void see(void *data, const Suspect *suspect)
{
    Seen *seen = data;
    seen->count++;
    seen->kind = suspect->kind;
    g_strlcpy(seen->pattern, suspect->pattern, sizeof seen->pattern);
}

static Seen scan(const char *text)
{
    Seen seen = {0};
    g_autofree char *exact = g_memdup2(text, strlen(text));
    suspects_find(exact, strlen(text), see, &seen);
    return seen;
}

static void each_kind_is_found_once_and_its_pattern_removes_it(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][3] = {
        {"{\"token\":\"" JWT "\"}", "JWT", RANDOM},
        {"next=%2Fin%3Ft%3D" JWT, "JWT", RANDOM},
        {"Authorization: Bearer " RANDOM, "bearer token", RANDOM},
        {"\"-----BEGIN RSA PRIVATE"
         " KEY-----\\n" RANDOM RANDOM "\\n-----END\"",
         "private key", RANDOM},
        {"id AKIA"
         "Z7Q9XK0MPL8RT2VB.",
         "AWS key", "Z7Q9XK0"},
        {"'gh"
         "p_" RANDOM RANDOM "'",
         "GitHub token", RANDOM},
        {"xox"
         "b-1290-" RANDOM,
         "Slack token", RANDOM},
        {"k=sk_"
         "live_" RANDOM,
         "Stripe key", RANDOM},
        {"AI"
         "zaSy" RANDOM "0123456789a",
         "Google key", RANDOM},
        {"sk-"
         "proj-" RANDOM,
         "OpenAI or Anthropic key", RANDOM},
        {"{\"apiKey\": \"" RANDOM "\"}", "token", RANDOM},
        {"\"{\\\"client_secret\\\":\\\"" RANDOM "\\\"}\"", "token", RANDOM},
        {"<a href=\"/f?a=1&amp;X-Amz-Signature=" RANDOM "\">", "token", RANDOM},
        {"<a href=\"/f?token=" RANDOM "\">", "token", RANDOM},
        {"<meta name=\"csrf-token\" content=\"" RANDOM "+/==\">", "token", RANDOM},
        {"<input value='" RANDOM "' name='authenticity_token'>", "token", RANDOM},
        {"<div data-auth-token=\"" RANDOM "\">", "token", RANDOM},
        {"NEXT_PUBLIC_API_KEY=\"" RANDOM "\"", "token", RANDOM},
        {"{\"page_access_token\":\n    \"12|" RANDOM "\"}", "token", RANDOM},
        {"{\"token\":\"" RANDOM "!Zq81\"}", "token", "Zq81"},
        {"{\"cookie\":\"session=" RANDOM "\"}", "token", RANDOM},
        {"window['token']   =   '" RANDOM "'", "token", RANDOM},
        {"localStorage.setItem(\"jwt\", \"" RANDOM "\")", "token", RANDOM},
        {"<AccessToken>" RANDOM "</AccessToken>", "token", RANDOM},
        {"{\"name\": \"csrf_token\", \"value\": \"" RANDOM "\"}", "token", RANDOM},
        {"<script src=\"https://maps.test/js?key=" RANDOM "\">", "token", RANDOM},
        {"{\"password\":\"Tr0ub4dor&3\"}", "password", "Tr0ub"},
        {"postgres://admin:S3cr3t@db.shop.test/x", "password in a URL", "S3cr3t"},
        {"Authorization: Basic " RANDOM, "Authorization value", RANDOM},
        {"a=Bearer+" RANDOM, "bearer token", RANDOM},
        {"v1_" JWT, "JWT", RANDOM},
        {"//ann&commat;shop.test", "email address", "ann"},
        {"Write to ann.lee+x@mail.shop.test.", "email address", "ann.lee"},
        {"/u?to=ann%40shop.test&b=1", "email address", "ann"},
        {"{\"to\":\"ann\\u0040shop.test\"}", "email address", "ann"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Seen seen = scan(rows[i][0]);
        if (seen.count != 1 || !g_str_equal(seen.kind, rows[i][1]))
            fail_msg("%u found in %s", seen.count, rows[i][0]);
        assert_null(strstr(seen.pattern, rows[i][2]));
        g_autofree char *text = g_strdup(rows[i][0]);
        g_autoptr(Censor) censor = censor_new((const char *const[]){seen.pattern, NULL}, NULL);
        uint64_t places = 0;
        assert_true(censor_learn(censor, text, strlen(text), true, NULL));
        assert_true(censor_apply(censor, text, strlen(text), &places, NULL));
        if (strstr(text, rows[i][2]) || scan(text).count)
            fail_msg("%s left %s", seen.pattern, text);
    }
}

static void lookalikes_are_passed_over(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "logo@2x.png hero@1.5x.webp icon@dark.svg ui@next.min.js",
        "pkg@1.2.3 react@18.2.0.min.js lib@v2.1.0-beta.rc @scope/pkg",
        "git@github.com:a/b https://0a9f8e@o1.ingest.test/2 a{}@media.x",
        "/assets/index-9f8e7d6c5b4a3f2e1d0c.js",
        ("integrity=\"sha384-" RANDOM RANDOM "\" {\"hash\":\"" RANDOM "\"}"),
        "?token=redacted-09f8e7d6c5b4a3f2",
        "{\"token\":\"a1B2c3D4e5F6a1B2c3D4\"} abc@def.fab",
        ("{\"nextPageToken\":\"" RANDOM "\"}"),
        "token=this.props.session.accessToken,password:\"Enter_your_password_here\"",
        "Bearer authentication_is_required sk-folding-cube-animation-delay",
        "PRIVATE KEY-----\"+key",
        ("{\"key\":\"" RANDOM "\",\"password\":\"Password\",\"auth\":\"https://a.test/" RANDOM "\"}"),
        "@",
        "a=",
        "%4",
        "\\u00",
        "&#6",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (scan(texts[i]).count)
            fail_msg("a false alarm in %s", texts[i]);
}

static void findings_name_the_place_and_never_the_value(void **state G_GNUC_UNUSED)
{
    const char *page = "ann@shop.test, bob@shop.test";
    g_autoptr(ArchiveWriter) writer = archive_writer_new("a", NULL);
    g_autoptr(Archive) archive = sample_new(writer, page);
    for (int i = 0; i <= SENSITIVE_MAX_FINDINGS; i++) {
        Entry *entry = archive_add_entry(archive);
        entry->url = i < SENSITIVE_MAX_FINDINGS ? g_strdup_printf("https://api.test/ann%d%%40shop.test", i)
                                                : g_strdup("https://api.test/v/" JWT);
        entry->type = g_strdup("Fetch");
    }
    g_autoptr(Sensitive) sensitive = sensitive_new(archive);
    g_autoptr(GBytes) body = g_bytes_new_static(page, strlen(page));
    sensitive_add_body(sensitive, archive_page(archive)->body, body);
    sensitive_add_body(sensitive, archive_page(archive)->body, body);

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    sensitive_add_warnings(sensitive, lines);
    assert_int_equal(lines->len, SENSITIVE_MAX_FINDINGS + 1);
    assert_contains(lines->pdata[0], "JWT in the URL of entry 23, https://api.test/...");
    assert_contains(lines->pdata[SENSITIVE_MAX_FINDINGS], "0 possible tokens and 3 possible email");
    for (guint i = 0; i < lines->len; i++)
        assert_false(strstr(lines->pdata[i], "ann") || strstr(lines->pdata[i], RANDOM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_is_found_once_and_its_pattern_removes_it),
        cmocka_unit_test(lookalikes_are_passed_over),
        scratch_test(findings_name_the_place_and_never_the_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
