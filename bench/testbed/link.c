/* A packet-level link between two TUN devices: rate, delay, a drop-tail queue and loss.
 * The kernel's own TCP runs over it, so slow start, queueing and recovery are real.
 *
 *   link DOWN_MBIT UP_MBIT RTT_MS QUEUE_MS LOSS_PERCENT
 */
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MTU = 1500, SLOTS = 16384 };
static const double LONGEST_WAIT_S = 0.5;

typedef struct {
    double due_s;
    size_t size;
    char bytes[MTU];
} Packet;

typedef struct {
    int in, out;
    double bytes_per_s, busy_until_s;
    unsigned head, tail;
    Packet ring[SLOTS];
} Direction;

static Direction down, up;
static double one_way_s, queue_limit_s, loss;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int open_tun(const char *name)
{
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
    snprintf(request.ifr_name, IFNAMSIZ, "%s", name);
    int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0) {
        perror("link: /dev/net/tun");
        exit(2);
    }
    return fd;
}

/* Queues or drops every packet that is waiting. */
static void admit(Direction *direction)
{
    for (;;) {
        Packet *packet = &direction->ring[direction->tail % SLOTS];
        ssize_t size = read(direction->in, packet->bytes, MTU);
        if (size <= 0)
            return;
        double arrival_s = now_s();
        direction->busy_until_s = fmax(direction->busy_until_s, arrival_s);
        if (direction->busy_until_s - arrival_s > queue_limit_s || direction->tail - direction->head == SLOTS - 1 ||
            drand48() < loss)
            continue;
        direction->busy_until_s += (double)size / direction->bytes_per_s;
        packet->size = (size_t)size;
        packet->due_s = direction->busy_until_s + one_way_s;
        direction->tail++;
    }
}

/* Delivers what is due and returns the seconds until the next packet is. */
static double deliver(Direction *direction)
{
    for (; direction->head != direction->tail; direction->head++) {
        const Packet *packet = &direction->ring[direction->head % SLOTS];
        double wait_s = packet->due_s - now_s();
        if (wait_s > 0)
            return fmin(wait_s, LONGEST_WAIT_S);
        if (write(direction->out, packet->bytes, packet->size) < 0)
            continue; /* the far device is down: the packet is lost */
    }
    return LONGEST_WAIT_S;
}

static double number(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0)) {
        fprintf(stderr, "link: '%s' is not a number from 0 up\n", text);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: link DOWN_MBIT UP_MBIT RTT_MS QUEUE_MS LOSS_PERCENT\n", stderr);
        return 2;
    }
    down.bytes_per_s = number(argv[1]) * 1e6 / 8;
    up.bytes_per_s = number(argv[2]) * 1e6 / 8;
    one_way_s = number(argv[3]) / 2e3;
    queue_limit_s = number(argv[4]) / 1e3;
    loss = number(argv[5]) / 100;
    srand48(time(NULL));
    down.in = up.out = open_tun("origin0");
    up.in = down.out = open_tun("client0");

    struct pollfd fds[] = {{.fd = down.in, .events = POLLIN}, {.fd = up.in, .events = POLLIN}};
    for (;;) {
        admit(&down);
        admit(&up);
        double down_wait_s = deliver(&down);
        struct timespec wait = {.tv_nsec = (long)(fmin(down_wait_s, deliver(&up)) * 1e9)};
        ppoll(fds, 2, &wait, NULL);
    }
}
