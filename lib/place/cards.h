/* Giving each rank its nearest NIC and GPUs. */
#ifndef FABPREP_PLACE_CARDS_H
#define FABPREP_PLACE_CARDS_H

#include "place/candidates.h"
#include "place/distribute.h"
#include "plan/plan.h"

/* Fills in each rank's `nic` and `gpus`. */
void fp_give_cards(const struct fp_layout *layout, const struct fp_seat *seats,
                   const struct fp_offer *nics, const struct fp_offer *gpus, struct fp_plan *plan);

#endif
