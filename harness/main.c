#include "base/interrupt.h"
#include "harness/cli/cli.h"

#include <fcntl.h>
#include <unistd.h>

/* Else a closed one's number would go to the next file or socket, and with it all that we print. Writing still fails.
 */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

/* The locale stays "C", so numbers are read and written alike everywhere. */
int main(G_GNUC_UNUSED int argc, char **argv)
{
    reserve_standard_streams();
    interrupt_install();
    return cli_run((const char *const *)argv + 1);
}
