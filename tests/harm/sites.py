"""The clusters and the MPIs that launches run on."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Mpi:
    name: str  # as tests/tools/mpi-build knows it
    pmi: str
    starts_alone: bool = True  # as a task of srun that has no PMI server
    spawns_alone: bool = False
    has_psm2: bool = False
    makes_key: bool = True  # for Omni-Path, in its mpirun
    mpirun_couples: bool = True  # Debian 13's crashes at `a : b`

    @property
    def from_conda(self) -> bool:
        return self.name not in ("mpich", "openmpi")

    @property
    def is_open_mpi(self) -> bool:
        return self.name.startswith("openmpi")


@dataclass(frozen=True)
class Site:
    name: str
    cards: tuple[str, str] = ("", "")  # of n1 and n2, as make-sysroot takes them
    bridge: bool = False
    binds: bool = True
    slurm: str = ""

    def has(self, *kinds: str) -> bool:
        return any(card.partition(":")[0] in kinds for cards in self.cards for card in cards.split())

    @property
    def has_dead_link(self) -> bool:
        return any(":down" in cards for cards in self.cards)

    @property
    def omni_path(self) -> bool:
        return self.has("opa", "cn5000")


def fabric(name: str, first: str, second: str | None = None) -> Site:
    return Site(name, (first, first if second is None else second))


PLAIN = Site("plain")
DOCKER = Site("docker", bridge=True)
UNBOUND = Site("task-none", binds=False)
OMNI_PATH = fabric("opa", "opa:hfi1_0")

# The cards cannot be opened, which is the worst case for a rule that steers a job towards them.
FABRICS = (
    fabric("cxi", "cxi:cxi0 cxi:cxi1"),
    fabric("efa", "efa:efa_0"),
    fabric("ib-on-one", "ib:mlx5_0", ""),
    fabric("ib-and-roce", "ib:mlx5_0 roce:mlx5_1"),
    OMNI_PATH,
    fabric("cn5000", "cn5000:hfi1_0"),
    fabric("roce", "roce:mlx5_0"),
    fabric("ether", "ether:eno1"),
    fabric("cxi-or-efa", "cxi:cxi0", "efa:efa_0"),
    fabric("opa-or-dead-ib", "opa:hfi1_0", "ib:mlx5_0:down"),
)

SLURM = {"debian12": "22.05", "debian13": "24.11"}

# The cheapest comes first.
MPIS = {
    "debian12": (Mpi("mpich", "pmi2"), Mpi("openmpi", "pmix", starts_alone=False, has_psm2=True)),
    "debian13": (
        Mpi("mpich", "pmi2"),
        Mpi("openmpi", "pmix", spawns_alone=True, has_psm2=True, makes_key=False, mpirun_couples=False),
        Mpi("openmpi-5.0.8+libfabric-2.2", "pmix", spawns_alone=True),
        Mpi("mpich-5", "pmi2"),
        Mpi("intel-mpi", "pmi2", has_psm2=True),
    ),
}
