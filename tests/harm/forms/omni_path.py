"""An MPI that drives Omni-Path, on a made-up card. PSM2 then works inside a node only."""
from draft import ONE_NODE, STEP_FLAGS, TWO_NODES, Draft, Shape, form, words, world
from sites import Mpi, Site

from .launchers import EXEC


def on_psm2(site: Site, mpi: Mpi) -> bool:
    return site.omni_path and mpi.has_psm2


def open_mpi_on_psm2(site: Site, mpi: Mpi) -> bool:
    """Intel MPI needs the card even there."""
    return on_psm2(site, mpi) and mpi.is_open_mpi


def on_first_node(d: Draft) -> Shape:
    return Shape(f"{d.pick(*ONE_NODE).flags} -w n1", 2)


@form(open_mpi_on_psm2)
def psm2_step(d: Draft) -> None:
    flags = words(d.typed, d.pick(*STEP_FLAGS))
    d.srun(on_first_node(d), f"{flags} ./app a world")
    d.pin("a", world(2), flags=flags)


@form(open_mpi_on_psm2)
def psm2_mpirun(d: Draft) -> None:
    d.sbatch(on_first_node(d).flags, f"{d.pick('mpirun', EXEC)} -n 2 ./app a world")
    d.pin("a", world(2) if d.mpi.makes_key else None, world(2))


@form(on_psm2)
def psm2_declined(d: Draft) -> None:
    d.shell("export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp" if d.mpi.is_open_mpi else "export FI_PROVIDER=tcp")
    d.srun(d.pick(*TWO_NODES), f"{d.typed} ./app a world")
    d.pin("a", world(2))
