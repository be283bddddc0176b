"""A user's own choice of network, in each place where it can stand."""
from draft import TWO_NODES, Draft, form, open_mpi, world
from sites import Mpi, Site

from .launchers import EXEC

INCLUDE = ("btl_tcp_if_include", "eth0")
INTERFACES = (INCLUDE, ("btl_tcp_if_include", "10.77.0.0/24"), ("btl_tcp_if_exclude", "lo,docker0"))


def start(d: Draft, result: str = "right", command: str = "./app a world") -> None:
    shape = d.pick(*TWO_NODES)
    if d.pick(True, False):
        d.srun(shape, f"{d.typed} {command}")
    else:
        d.sbatch(shape.flags, f"{d.pick('mpirun', EXEC)} -n 2 {command}")
    d.pin("a", world(2, result))


def uses_ucx(site: Site, mpi: Mpi) -> bool:
    return mpi.name == "mpich"


@form(open_mpi)
def mca_variable(d: Draft) -> None:
    name, value = d.pick(*INTERFACES)
    d.shell(f"export OMPI_MCA_{name}={value}", d.pick("", "export OMPI_MCA_pml=ob1"))
    if name.endswith("exclude"):  # fabprep may add to such a list
        start(d)
    else:
        start(d, f"right OMPI_MCA_{name}={value}", f"./app a world env OMPI_MCA_{name}")


@form(lambda site, mpi: mpi.is_open_mpi and not site.bridge)
def mca_provider(d: Draft) -> None:
    d.shell("export OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_opal_common_ofi_provider_include=tcp")
    start(d)


@form(open_mpi)
def mca_flag(d: Draft) -> None:
    name, value = d.pick(*INTERFACES)
    flags = f"--mca {name} {value}{d.pick('', ' --mca pml ob1')}"
    d.sbatch(d.pick(*TWO_NODES).flags, f"{d.pick('mpirun', EXEC)} {flags} -n 2 ./app a world")
    d.pin("a", world(2))


@form(open_mpi)
def mca_file(d: Draft) -> None:
    d.shell("mkdir .openmpi")
    more = d.pick("btl = self,tcp", "mtl_ofi_provider_exclude = shm,tcp,udp,sockets")
    d.file(".openmpi/mca-params.conf", " = ".join(d.pick(*INTERFACES)), more)
    start(d)


@form(open_mpi)
def mca_task_prolog(d: Draft) -> None:
    d.program("prolog", "echo export OMPI_MCA_{}={}".format(*INCLUDE))
    d.srun(d.pick(*TWO_NODES), f'{d.typed} --task-prolog="$PWD/prolog" ./app a world')
    d.pin("a", world(2))


def write_wrapper(d: Draft) -> None:
    d.program("wrapper", "export OMPI_MCA_{}={}".format(*INCLUDE), 'exec "$@"')


@form(open_mpi)
def mca_wrapper_behind_srun(d: Draft) -> None:
    write_wrapper(d)
    d.srun(d.pick(*TWO_NODES), f"{d.typed} {d.pick('./wrapper', 'env OMPI_MCA_{}={}'.format(*INCLUDE))} ./app a world")
    d.pin("a", world(2))


@form(open_mpi)
def mca_wrapper_behind_mpirun(d: Draft) -> None:
    write_wrapper(d)
    d.sbatch(d.pick(*TWO_NODES).flags, f"{d.pick('mpirun', EXEC)} -n 2 ./wrapper ./app a world")
    d.pin("a", world(2))
    d.allowed.append("docker0")  # fabprep cannot know that the wrapper avoids it


@form(uses_ucx)
def ucx_variable(d: Draft) -> None:
    d.shell("export UCX_NET_DEVICES=eth0")
    start(d, "right UCX_NET_DEVICES=eth0", "./app a world env UCX_NET_DEVICES")


@form(uses_ucx)
def ucx_file(d: Draft) -> None:
    d.file("ucx.conf", "UCX_NET_DEVICES=eth0")
    start(d, "right UCX_NET_DEVICES=unset", "./app a world env UCX_NET_DEVICES")  # a variable would beat the file
