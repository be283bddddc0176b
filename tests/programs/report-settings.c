/* An MPI program to fabprep's eyes, which prints what its rank was given and needs no fabric:
 * "LABEL NODE SETTINGS", with the variables in which ranks must agree, and "LABEL-cpus NODE CPUS".
 */
#include <mpi.h>
#include <unistd.h>

static const char script[] =
    "echo \"$0 $(hostname) $(env | grep -E "
    "'^(OMPI_MCA_(pml|mtl|btl|orte_precondition)|FI_|UCX_|COLOUR)' | sort | xargs)\";"
    "echo \"$0-cpus $(hostname) $(sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status)\"";

int main(int argc, char **argv)
{
    int started;
    MPI_Initialized(&started);
    execl("/bin/sh", "sh", "-c", script, argc > 1 ? argv[1] : "rank", (char *)NULL);
    return 1;
}
