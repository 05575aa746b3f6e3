#include "browser/flags.h"

#include "browser/browser.h"

#include <string.h>
#include <unistd.h>

/* Chrome's own services cannot all be switched off, so the rest are pointed at a name that never resolves. */
#define NOWHERE "bg.invalid"
#define NOWHERE_RULE "--host-resolver-rules=MAP " NOWHERE " ~NOTFOUND"

static const char *const launch_flags[] = {
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--remote-debugging-pipe",
    (NOWHERE_RULE),
    "--no-startup-window",
    /* Each new window would load these pages of Chrome's own, for over a second of processor time. */
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    "--animation-duration-scale=0", /* of the window round the page, which would keep Chrome busy for 200 ms */
    /* Or else the headless shell runs none of our scripts in a page that has none of its own. */
    "--blink-settings=forceMainWorldInitialization=true",
    /* A mouse, as on the desktop that the page is told it is on. Without one, @media (hover: hover) never applies. */
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    NULL,
};

/* Only the page's own requests, over TCP, and with the scheme that they were given. */
static const char *const traffic_flags[] = {
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    ("--gaia-url=https://" NOWHERE),
    ("--component-updater=url-source=https://" NOWHERE),
    "--disable-features=NetworkTimeServiceQuerying,AutofillServerCommunication,OptimizationHints",
    "--disable-features=ThirdPartyStoragePartitioning", /* so that a frame finds what was stored for its origin */
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable",
    NULL,
};

static const char *const list_flags[] = {"--disable-features=", "--enable-features=", "--blink-settings="};
static const char *const reserved_flags[] = {"--user-data-dir", "--remote-debugging-"};

/* Chrome silently ignores a rating that is spelt in any other way. */
static const char *const ratings[] = {"Slow-2G", "2G", "3G", "4G"};

/* Chrome heeds only the last flag of a name, so a second list joins the first. */
static bool merge_list(GPtrArray *flags, const char *flag, const char *name)
{
    for (guint i = 0; g_str_has_prefix(flag, name) && i < flags->len; i++) {
        char *earlier = flags->pdata[i];
        if (g_str_has_prefix(earlier, name)) {
            flags->pdata[i] = g_strconcat(earlier, ",", flag + strlen(name), NULL);
            g_free(earlier);
            return true;
        }
    }
    return false;
}

static void add_flag(GPtrArray *flags, const char *flag)
{
    for (size_t i = 0; i < G_N_ELEMENTS(list_flags); i++)
        if (merge_list(flags, flag, list_flags[i]))
            return;
    g_ptr_array_add(flags, g_strdup(flag));
}

static void add_flags(GPtrArray *flags, const char *const *more)
{
    for (; more && *more; more++)
        add_flag(flags, *more);
}

static bool check_flag(const char *flag, GError **error)
{
    if (flag[0] != '-' || g_str_equal(flag, "--"))
        return error_set(error, "\"%s\" is not a Chrome flag; write it as --chrome-arg=--name=value", flag);
    for (size_t i = 0; i < G_N_ELEMENTS(reserved_flags); i++)
        if (g_str_has_prefix(flag, reserved_flags[i]))
            return error_set(error, "a throwaway Chrome has its own profile and connection; leave out %s", flag);
    return true;
}

GPtrArray *flags_for_launch(const char *const *more, GError **error)
{
    for (const char *const *flag = more; flag && *flag; flag++)
        if (!check_flag(*flag, error))
            return NULL;
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    add_flags(flags, launch_flags);
    add_flags(flags, traffic_flags);
    if (geteuid() == 0)
        add_flag(flags, "--no-sandbox");
    add_flags(flags, more);
    return flags;
}

static const char *spell_rating(const char *rating)
{
    for (size_t i = 0; rating && i < G_N_ELEMENTS(ratings); i++)
        if (g_ascii_strcasecmp(rating, ratings[i]) == 0)
            return ratings[i];
    return NULL;
}

bool browser_knows_rating(const char *rating)
{
    return spell_rating(rating) != NULL;
}

GPtrArray *browser_replay_flags(int port, const char *spki_base64, const char *rating)
{
    GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
    add_flags(flags, traffic_flags);
    add_flag(flags, "--no-proxy-server");
    /* WebRTC sends UDP to any address that a page names, with no resolver on the way. The headless shell has its own
     * name for the flag. */
    add_flag(flags, "--webrtc-ip-handling-policy=disable_non_proxied_udp");
    add_flag(flags, "--force-webrtc-ip-handling-policy=disable_non_proxied_udp");
    g_ptr_array_add(flags, g_strdup_printf(NOWHERE_RULE ",MAP * 127.0.0.1:%d", port));
    g_ptr_array_add(flags, g_strconcat("--ignore-certificate-errors-spki-list=", spki_base64, NULL));
    if (browser_knows_rating(rating))
        g_ptr_array_add(flags, g_strconcat("--force-effective-connection-type=", spell_rating(rating), NULL));

    /* A NULL beyond the length, so that pdata is also a string vector. */
    g_ptr_array_add(flags, NULL);
    flags->len--;
    return flags;
}
