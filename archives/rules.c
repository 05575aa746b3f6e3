#include "archives/rules.h"

#include "archives/format.h"
#include "base/url.h"

#include <string.h>

static bool is_hex(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef")];
}

bool format_is_hash(const char *text)
{
    return strlen(text) == 64 && is_hex(text);
}

static bool is_salt(const char *text)
{
    return strlen(text) <= 128 && is_hex(text);
}

static bool is_url(const char *text)
{
    g_autoptr(GUri) uri = url_parse(text);
    return uri;
}

static bool is_mount(const char *text)
{
    return is_url(text) && g_str_has_suffix(text, "/") && !strpbrk(text, "?#");
}

static bool is_inner_path(const char *text)
{
    g_autofree char *framed = g_strconcat("/", text, "/", NULL);
    return !strstr(framed, "//") && !strstr(framed, "/../");
}

static bool is_encoding(const char *text)
{
    return g_strv_contains((const char *const[]){"gzip", "br", "zstd", "deflate", NULL}, text);
}

static bool is_rating(const char *text)
{
    return g_strv_contains((const char *const[]){"slow-2g", "2g", "3g", "4g", NULL}, text);
}

static bool is_same_site(const char *text)
{
    return g_strv_contains((const char *const[]){"Strict", "Lax", "None", NULL}, text);
}

const TextRule a_same_site = {is_same_site, "Strict, Lax or None"};
const TextRule a_hash = {format_is_hash, "a SHA-256 in lower-case hex"};
const TextRule a_salt = {is_salt, "at most 128 lower-case hex digits"};
const TextRule a_url = {is_url, "an http or https URL"};
const TextRule a_mount = {is_mount, "an http or https URL that ends in '/'"};
const TextRule a_method = {text_is_token, "an HTTP method"};
const TextRule an_inner_path = {is_inner_path, "a relative path inside the build"};
const TextRule an_encoding = {is_encoding, "gzip, br, zstd or deflate"};
const TextRule a_rating = {is_rating, "slow-2g, 2g, 3g or 4g"};
