/* Made-up facts for the tests of rules, written as one line of words:
 *
 *   card=FABRIC:NAME[:down|:MODEL]  net=NAME  idle=NAME  bridge=NAME  veths=N
 *   after a card: gbps=N  sm=LID  ip=INTERFACE;  site-cards=PATTERN
 *   overlap  xpmem  uneven  ptrace=N
 *   step=KIND  caller=task-prolog  outside  slurm=VERSION  nodes=N  ranks=N  most=N
 *   memlock=SOFT:HARD  options=TEXT  site-options=TEXT  site-has=TRAIT  near
 *   mpi=NAME[:VERSION]  libfabric=VERSION  ucx=VERSION  pmix=VERSION  has=TRAIT,...  container
 *   launcher=MPI  path-launcher=MPI  missing=NAME  shadow=NAME[:older]  libpmi2
 *   in-step=script|shell  ignores-nodes  shares-core
 *   stage=NAME, and what is decided by then:
 *     bad-key=VARIABLE  keyed  misfit  located  threads=N:CPUS  mask=CPUS:CORES:NUMA  bound
 * l3-misfit offers=TYPE,...  farm  second=TRAIT (a component)  off  program=missing after a card:
 * unaddressed  renamed  taken;  no-ethernet $NAME=VALUE, and in place of the dollar: site: cli:
 * file: system:
 *
 * Without words it is an unknown program with two ranks on each of two Ethernet nodes. */
#ifndef FABPREP_TEST_RULES_SCENE_H
#define FABPREP_TEST_RULES_SCENE_H

#include "rules/rules.h"

struct scene {
    struct fp_facts facts;
    struct fp_plan *plan;
    enum fp_stage stage;
};

/* Aborts on a word that it does not know. */
struct scene *scene_new(struct fp_arena *arena, const char *words);

/* Applies the rules, and returns in alphabetical order, with spaces between: NAME=VALUE or -NAME
 * for each setting, RANK:NAME=VALUE for those of the first two ranks, !ID for each finding that
 * is printed at launch, and ?ID for the others. OMPI_MCA_ is left out of names. */
const char *scene_outcome(struct scene *scene);

#endif
