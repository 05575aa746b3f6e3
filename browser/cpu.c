#include "browser/cpu.h"

#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the state; and of a processor's line in /proc/stat. */
enum { PARENT = 0, GROUP = 1, USER = 10, SYSTEM, REAPED_USER, REAPED_SYSTEM, PROCESS_FIELDS };
enum { IDLE = 3, IO_WAIT, STEAL = 7, PROCESSOR_FIELDS };

struct CpuMeter {
    double group;          /* as /proc numbers it */
    GHashTable *strangers; /* names in /proc that are not in the group, so that a reading in mid-load is cheap */
};

static void read_numbers(char *text, double *numbers, int count)
{
    for (int i = 0; i < count; i++)
        numbers[i] = (double)g_ascii_strtoll(text, &text, 10);
}

static double ticks_to_ms(double ticks)
{
    return ticks * 1000 / (double)sysconf(_SC_CLK_TCK);
}

static char *read_proc(const char *process, const char *file)
{
    g_autofree char *path = g_build_filename("/proc", process, file, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static bool read_process(const char *process, double fields[PROCESS_FIELDS])
{
    g_autofree char *text = g_ascii_isdigit(*process) ? read_proc(process, "stat") : NULL;
    char *name_end = text ? strrchr(text, ')') : NULL;
    if (!name_end || strlen(name_end) < strlen(") S"))
        return false;
    read_numbers(name_end + strlen(") S"), fields, PROCESS_FIELDS);
    return true;
}

/* In a PID namespace /proc may be the outer one's, which numbers processes differently. */
static double number_in_proc(GPid child)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    double parent = self ? g_ascii_strtod(self, NULL) : getpid();
    g_autofree char *pattern = g_strdup_printf("^NSpid:.*\\s%d$", child);
    g_autoptr(GDir) processes = parent == getpid() ? NULL : g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        double fields[PROCESS_FIELDS];
        g_autofree char *status =
            read_process(name, fields) && fields[PARENT] == parent ? read_proc(name, "status") : NULL;
        if (status && g_regex_match_simple(pattern, status, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            return g_ascii_strtod(name, NULL);
    }
    return child;
}

CpuMeter *cpu_meter_new(GPid leader)
{
    CpuMeter *meter = g_new(CpuMeter, 1);
    meter->group = leader ? number_in_proc(leader) : NAN;
    meter->strangers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return meter;
}

void cpu_meter_free(CpuMeter *meter)
{
    g_hash_table_unref(meter->strangers);
    g_free(meter);
}

static double read_group_ms(CpuMeter *meter)
{
    double ticks = 0;
    /* Made anew each time, as the number of a process that has gone may come back as Chrome's. */
    GHashTable *strangers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        double fields[PROCESS_FIELDS];
        if (!g_hash_table_contains(meter->strangers, name) && read_process(name, fields) &&
            fields[GROUP] == meter->group)
            ticks += fields[USER] + fields[SYSTEM] + fields[REAPED_USER] + fields[REAPED_SYSTEM];
        else
            g_hash_table_add(strangers, g_strdup(name));
    }
    g_hash_table_unref(meter->strangers);
    meter->strangers = strangers;
    return ticks_to_ms(ticks);
}

static void read_processors(CpuReading *reading)
{
    cpu_set_t allowed;
    g_autofree char *text = read_proc(".", "stat");
    if (!text || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (char *at = text; (at = strstr(at, "\ncpu"));) {
        size_t number = strtoul(at + strlen("\ncpu"), &at, 10);
        if (!CPU_ISSET(number, &allowed))
            continue;
        double fields[PROCESSOR_FIELDS];
        read_numbers(at, fields, PROCESSOR_FIELDS);
        reading->cores++;
        reading->idle_ms += ticks_to_ms(fields[IDLE] + fields[IO_WAIT]);
        for (int i = 0; i < PROCESSOR_FIELDS; i++)
            reading->counted_ms += ticks_to_ms(fields[i]);
    }
}

CpuReading cpu_meter_read(CpuMeter *meter)
{
    CpuReading reading = {.chrome_ms = isnan(meter->group) ? 0 : read_group_ms(meter)};
    struct timespec own;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    reading.own_ms = (double)own.tv_sec * 1e3 + (double)own.tv_nsec / 1e6;
    reading.at_ms = (double)g_get_monotonic_time() / 1000;
    read_processors(&reading);
    return reading;
}

double cpu_spare_cores(const CpuReading *before, const CpuReading *after)
{
    if (after->counted_ms <= before->counted_ms)
        return NAN;
    /* The kernel times idleness but only samples work. So add up what was idle or ours: all else, time stolen by a
     * hypervisor included, went to others. */
    double ours_ms = after->chrome_ms - before->chrome_ms + after->own_ms - before->own_ms;
    double spare = (after->idle_ms - before->idle_ms + ours_ms) / (after->at_ms - before->at_ms);
    return CLAMP(spare, 0, after->cores);
}
