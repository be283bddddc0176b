/* Every rank posts a receive that nothing matches, and cancels it. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, word, cancelled;
    MPI_Request request;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    if (rank == 0)
        printf("cancelled=%d\n", cancelled);
    return MPI_Finalize();
}
