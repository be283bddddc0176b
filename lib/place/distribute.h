/* Giving each rank its CPUs, by bind=spread, pack or ppr. */
#ifndef FABPREP_PLACE_DISTRIBUTE_H
#define FABPREP_PLACE_DISTRIBUTE_H

#include "facts/layout.h"
#include "launch/options.h"

/* Some CPUs, as ascending positions in fp_layout.cpus. */
struct fp_cpu_list {
    int *at;
    int count;
};

struct fp_bind_request {
    enum fp_bind_mode mode; /* auto spreads */
    struct fp_map map;
    int ranks;
    /* A rank's size: whole cores, or else hardware threads, or else its share. */
    int cores, threads;
    int least_cores; /* a share grows to this if there is room */
    bool cyclic;     /* consecutive ranks go to different packages */
    bool near_gpus;  /* among equal domains, prefer those with a GPU */
};

/* The CPUs of `set`, with or without those that the site keeps back. */
struct fp_cpu_list fp_cpu_list_of(struct fp_arena *arena, const struct fp_layout *layout,
                                  const struct fp_idset *set, bool with_reserved);

/* The same for many sets, reserved CPUs included, without a walk through the node's for each.
 * `places` is from fp_cpu_places. */
const int *fp_cpu_places(struct fp_arena *arena, const struct fp_layout *layout);
struct fp_cpu_list fp_cpu_list_at(struct fp_arena *arena, const int *places,
                                  const struct fp_idset *set);

int fp_cpu_list_cores(const struct fp_layout *layout, struct fp_cpu_list cpu_list);

/* The kernel's numbers of its CPUs, ascending. */
int *fp_cpu_list_ids(struct fp_arena *arena, const struct fp_layout *layout,
                     struct fp_cpu_list cpu_list);

/* How many ranks `map` places on `usable`. */
long long fp_map_capacity(struct fp_arena *arena, const struct fp_layout *layout,
                          struct fp_cpu_list usable, struct fp_map map);

/* Returns the CPUs of each rank, disjoint and within `usable`. If they do not fit it returns NULL,
 * and says what is too small and by how much. */
struct fp_cpu_list *fp_distribute_ranks(struct fp_arena *arena, const struct fp_layout *layout,
                                        struct fp_cpu_list usable,
                                        const struct fp_bind_request *request,
                                        struct fp_error *err);

#endif
