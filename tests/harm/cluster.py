"""Runs launches of one site on a private cluster, first under off and then with fabprep."""
import os
import shlex
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from launch import Launch
from outcome import Outcome
from sites import Mpi, Site

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "tools"
MODES = ("off", "on")


class ClusterError(Exception):
    pass


@cache
def tool(name: str, *arguments: str) -> str:
    return subprocess.run([TOOLS / name, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Rig:
    def __init__(self, release: str, stage: Path, limit: int, build: str | None, slurm_prefix: str) -> None:
        self.release, self.stage, self.limit = release, stage, limit
        self.prefix = stage / (build or release) / "prefix"
        self.slurm_prefix = slurm_prefix

    def programs(self, mpi: Mpi) -> dict[str, str]:
        def build(library: str, name: str, *flags: str) -> str:
            return tool("mpi-build", self.release, library, str(HERE / "work.c"), f'-DNAME="{name}"', *flags)

        return {"app": build(mpi.name, "app"), "other": build(mpi.name, "other"),
                "plain": build("none", "plain", "-DNO_MPI")}

    def image(self, mpi: Mpi, work: Path) -> Path:
        image = work / f"{mpi.name}-image"
        if not image.exists():
            subprocess.run(["bash", "-c", '. "$0" && in_root "$@"', TOOLS / "common.bash", tool("provide", self.release),
                            self.stage / "source/tests/tools/make-image", image, self.programs(mpi)["app"]], check=True)
        return image

    def module(self, site: Site, mpi: Mpi, work: Path) -> dict[str, str]:
        """The variables that a site's module for this MPI would set."""
        variables = {"PSM2_DEVICES": "self,shm"}  # the made-up card cannot be opened
        if not mpi.from_conda:
            folder = work / mpi.name
            if not folder.exists():
                folder.mkdir()
                for name in "mpirun", "mpiexec":
                    (folder / name).symlink_to(f"/usr/bin/{name}.{mpi.name}")
                (folder / "hydra_pmi_proxy").symlink_to("/usr/bin/hydra_pmi_proxy")  # MPICH looks beside mpirun
        else:
            folder = Path(tool("provide", mpi.name), "bin")
        if mpi.name == "intel-mpi":
            variables |= {"I_MPI_ROOT": str(folder.parent), "FI_PROVIDER_PATH": str(folder.parent / "lib")}
        if mpi.name == "mpich-5":
            variables["MPIR_CVAR_CH4_NETMOD"] = "ofi"  # tests/support/slurm.bash says why
        return variables | {"PATH": f"{self.prefix}/bin:{folder}:/usr/bin:/bin"}

    def lay_out(self, launch: Launch, mode: str, folder: Path) -> None:
        folder.mkdir()
        shutil.chown(folder, "games")
        for name, program in self.programs(launch.mpi).items():
            (folder / name).symlink_to(program)
        variables = self.module(launch.site, launch.mpi, folder.parent)
        if "$MPI4PY" in launch.script:
            shutil.copy(HERE.parent / "programs/work.py", folder)
            variables["MPI4PY"] = f"{tool('provide', 'python')}/bin/python" if launch.mpi.from_conda else "/usr/bin/python3"
        if "$APPTAINER" in launch.script:
            variables |= {"APPTAINER": f"{tool('provide', 'apptainer')}/bin/apptainer", "APPTAINER_QUIET": "1",
                          "IMAGE": str(self.image(launch.mpi, folder.parent))}
        if mode == "off":
            variables["FABPREP_OPTIONS"] = "off"
        (folder / "environment").write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in variables.items()))
        (folder / "launch").write_text(launch.script)

    def settings(self, site: Site, work: Path, runs: int) -> dict[str, str]:
        conf = [f"SrunEpilog={self.stage}/source/tests/support/srun-epilog", *([] if site.binds else ["TaskPlugin=task/none"])]
        settings = {"ROOT": tool("provide", self.release), "SHARE": os.environ["FP_CACHE"], "WORK": str(work),
                    "LOGS": str(work), "PLUGSTACK": f"optional {self.prefix}/lib/slurm/fabprep.so",
                    "SLURM_EXTRA": "\n".join(conf), "TIMEOUT": str(runs * (self.limit + 30)),
                    "SLURM_PREFIX": self.slurm_prefix,
                    "NODE_SETUP": (HERE.parent / "support/docker0.sh").read_text() if site.bridge else ""}
        for node, cards in zip(("N1", "N2"), site.cards):
            if cards:
                tool("make-sysroot", str(work / node), *cards.split())
                settings[f"SYSROOT_{node}"] = str(work / node)
        return settings

    def run(self, launches: list[Launch]) -> list[tuple[Outcome, Outcome]]:
        site = launches[0].site
        (self.stage / "tmp").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.stage / "tmp") as name:
            work = Path(name)
            work.chmod(0o755)
            folders = [[work / f"{index}-{mode}" for mode in MODES] for index in range(len(launches))]
            for launch, pair in zip(launches, folders):
                for mode, folder in zip(MODES, pair):
                    self.lay_out(launch, mode, folder)
            runs = [str(folder) for pair in folders for folder in pair]
            # Unbound tasks get the machine's CPUs, and a node is to have two.
            confine = [] if site.binds else ["taskset", "-c", "0,1"]
            command = [*confine, str(TOOLS / "with-cluster"), f"{self.stage}/source/tests/harm/run-launches", str(self.limit)]
            done = subprocess.run(command + runs, env=self.settings(site, work, len(runs)), cwd=work, text=True,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
            if done.returncode:
                raise ClusterError(f"the cluster of {site.name} ended with status {done.returncode}: {done.stdout}")
            if drained := (work / "drained").read_text():
                raise ClusterError(f"a node of {site.name} was drained: {drained}")
            return [(read_outcome(off), read_outcome(on)) for off, on in folders]


def read_outcome(folder: Path) -> Outcome:
    status, out, err = ((folder / name).read_text(errors="replace") for name in ("status", "out", "err"))
    return Outcome(None if status.strip() == "hung" else int(status), out, err)
