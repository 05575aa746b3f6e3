/* Who is using the processors, from /proc. Its counters step by 10 ms, so compare readings that are well apart. */
#pragma once

#include <glib.h>

typedef struct CpuMeter CpuMeter;

/* Running totals. */
typedef struct {
    double at_ms;
    double chrome_ms, own_ms;
    double idle_ms, counted_ms; /* on the `cores` that we may use; counted_ms is busy or not */
    int cores;
} CpuReading;

/* `leader` is a child of ours that leads Chrome's process group; with 0, chrome_ms is left to the caller. */
CpuMeter *cpu_meter_new(GPid leader);
void cpu_meter_free(CpuMeter *meter);
CpuReading cpu_meter_read(CpuMeter *meter);

/* The cores that no one but Chrome and we took between two readings; NAN if the system does not count. */
double cpu_spare_cores(const CpuReading *before, const CpuReading *after);
