/* A rank that prints the CPU time, in microseconds, that its process has used since its fork. */
#include <stdio.h>
#include <time.h>

int main(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    /* Open MPI 4 can hang on many ranks that end at once. */
    nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    return printf("%ld\n", used.tv_sec * 1000000 + used.tv_nsec / 1000) < 0;
}
