"""Which launches there are. A launch depends only on the release, the seed and its name."""
from collections.abc import Iterator
from dataclasses import replace

from draft import Draft, Form
from forms import FORMS
from launch import Launch
from sites import DOCKER, FABRICS, MPIS, OMNI_PATH, PLAIN, SLURM, UNBOUND, Mpi, Site

# Which topics matter on a site. Any other site has them all.
TOPICS = {DOCKER.name: ("settings",), UNBOUND.name: ("cpus", "worlds", "farms", "lone")}

# In a full run, each release has this many launches for a site: on the cheapest MPI, and on all others together.
COUNTS = {PLAIN.name: (260, 100), UNBOUND.name: (140, 32), DOCKER.name: (12, 48)}
FABRIC_COUNTS = (26, 16)

ACROSS = ("untyped-world", "exec-mpirun", "plain-mpirun")  # the forms that even the sample runs on each fabric


def on_release(site: Site, release: str) -> Site:
    return replace(site, slurm=SLURM[release])


def forms_for(site: Site, mpi: Mpi) -> list[Form]:
    if mpi.name == "intel-mpi" and site.has("ib", "roce"):
        # Under off it takes mlx, whose address is too long for pmi2, and which nodes without a card lack.
        return [form for form in FORMS if form.name in ACROSS and site.cards[0] == site.cards[1]]
    topics = ("omni_path",) if site.omni_path and mpi.has_psm2 else TOPICS.get(site.name)
    return [form for form in FORMS if form.suits(site, mpi) and form.topic in (topics or (form.topic,))]


def make(seed: int, site: Site, mpi: Mpi, form: Form, number: int = 0) -> Launch:
    draft = Draft(f"{site.name}/{mpi.name}/{form.name}/{number}", seed, site, mpi)
    form.write(draft)
    return draft.finish()


def sample(release: str, seed: int) -> Iterator[Launch]:
    """Every form once, the topics that a site is there for once more, and one world on each fabric."""
    mpis = MPIS[release]
    for site, topic in (PLAIN, None), (UNBOUND, "cpus"), (DOCKER, "settings"), (OMNI_PATH, "omni_path"):
        site = on_release(site, release)
        for form in FORMS:
            mpi = next((mpi for mpi in mpis if form in forms_for(site, mpi)), None)
            if mpi and topic in (None, form.topic):
                yield make(seed, site, mpi, form)
    across = [form for form in FORMS if form.name in ACROSS]
    for index, site in enumerate(FABRICS):
        for turn, form in enumerate(across):
            mpi = mpis[(index + turn) % len(mpis)]
            if form in forms_for(site, mpi):
                yield make(seed, on_release(site, release), mpi, form)


def full(release: str, seed: int) -> Iterator[Launch]:
    """Each MPI goes through its forms in turn, and carries on from one site to the next."""
    mpis = MPIS[release]
    for mpi in mpis:
        turn = seed
        for site in (PLAIN, UNBOUND, DOCKER, *FABRICS):
            site = on_release(site, release)
            cheap, others = COUNTS.get(site.name, FABRIC_COUNTS)
            suitable = forms_for(site, mpi)
            # A stride spreads a short run over the topics.
            suitable = [form for start in range(7) for form in suitable[start::7]]
            count = (cheap if mpi == mpis[0] else others // (len(mpis) - 1)) if suitable else 0
            for index in range(count):
                yield make(seed, site, mpi, suitable[(turn + index) % len(suitable)], index // len(suitable))
            turn += count


def launches(release: str, seed: int, whole: bool) -> list[Launch]:
    named = {launch.name: launch for launch in sample(release, seed)}
    if whole:
        named |= {launch.name: launch for launch in full(release, seed)}
    return list(named.values())
