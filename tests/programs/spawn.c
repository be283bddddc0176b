/* Starts one child with MPI_Comm_spawn, and says whether it has this process's key. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct identity {
    char node[64], key[64];
};

int main(int argc, char **argv)
{
    MPI_Comm other;
    struct identity own = {"", ""}, child;
    const char *key = getenv("FI_OPX_UUID");
    (void)snprintf(own.key, sizeof own.key, "%s", key ? key : "");
    gethostname(own.node, sizeof own.node - 1);
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        MPI_Send(&own, sizeof own, MPI_BYTE, 0, 0, other);
    } else {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Recv(&child, sizeof child, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
        printf("child on %s has %s key\n", child.node,
               *own.key && strcmp(own.key, child.key) == 0 ? "the same" : "another");
    }
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
    return 0;
}
