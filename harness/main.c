#include "base/interrupt.h"
#include "harness/cli/cli.h"

/* The locale stays "C", so numbers are read and written alike everywhere. */
int main(G_GNUC_UNUSED int argc, char **argv)
{
    interrupt_install();
    return cli_run((const char *const *)argv + 1);
}
