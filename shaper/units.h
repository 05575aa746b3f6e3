/* The shaper counts time in nanoseconds, on whatever clock its caller keeps, and data in TCP segments over IPv4. */
#pragma once

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define TIME_NEVER INT64_MAX

enum { SEGMENT_BYTES = 1448, PACKET_HEADER_BYTES = 52, PACKET_BYTES = SEGMENT_BYTES + PACKET_HEADER_BYTES };
