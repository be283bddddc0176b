"""What reading a wrapper, Python and an image costs. tests/bench/run starts it on a cluster, as root, who has FUSE.

    indirect.py PLANNER [PYTHON-ENVIRONMENT APPTAINER]
"""
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

PLANNER, ROUNDS = sys.argv[1:2], 11
WRAPPER_MS_MAX, SHARE_MAX, MEGABYTES_MAX = 10, 0.1, 30


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    with open("request") as request:
        return subprocess.run(command, stdin=request, capture_output=True, text=True, errors="replace", check=True)


def median_ms(command: list[str]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        run(command)
        times.append((time.monotonic() - start) * 1000)
    return statistics.median(times)


def megabytes(command: list[str]) -> float:
    """Through a small parent, since the kernel counts a parent's peak into its child's."""
    return int(run(["time", "-f", "%M", *command]).stderr.split()[-1]) * 1024 / 1e6


def file_calls(command: list[str]) -> int:
    run(["strace", "-f", "-qq", "-o", "calls", "-e", "trace=%file,getdents64,read,pread64", *command])
    return sum("resumed>" not in line for line in Path("calls").read_text(errors="replace").splitlines())


def write_request(command: list[str], options: str) -> None:
    """What the plugin would send for a node's two tasks."""
    records = ["fstep=0", "franks=2", f"fplugin_options={options}", *(f"a{word}" for word in command),
               "vSLURM_JOB_ID=1", *(f"v{name}={value}" for name, value in os.environ.items())]
    Path("request").write_text("".join(f"{record}\0" for record in records))


def row(name: str, command: list[str], shows: str, own: list[str], most_ms: float = 0) -> bool:
    """Counts the planner's whole run. `own` starts the program, and `shows` proves that it was read."""
    write_request(command, "show,torch=on")
    if not re.search(shows, run(PLANNER).stdout, re.DOTALL):
        sys.exit(f"{name}: the plan does not match {shows}")
    write_request(command, "")
    ms, own_ms, size, calls, own_calls = median_ms(PLANNER), median_ms(own), megabytes(PLANNER), file_calls(PLANNER), file_calls(own)
    met = ms <= (most_ms or SHARE_MAX * own_ms) and size < MEGABYTES_MAX and calls < own_calls
    print(f"{name:<24}{ms:8.1f}{own_ms:8.0f}{ms / own_ms:8.3f}{size:8.1f}{calls:8}{own_calls:8}{'' if met else '  MISSED'}", flush=True)
    return met


def main() -> int:
    Path("wrapper").write_text('#!/bin/bash\nexport CUDA_VISIBLE_DEVICES=$((SLURM_LOCALID % 4))\nexec "$@"\n')
    os.chmod("wrapper", 0o755)
    wrapped, mpi4py = ["./wrapper", "./wrapper", "./ring"], ["/usr/bin/python3", "-c", "import mpi4py.MPI"]
    print(f"\n{'Reading':<24}{'ms':>8}{'own ms':>8}{'share':>8}{'MB':>8}{'calls':>8}{'own':>8}")
    met = [row("two wrappers", wrapped, "openmpi", wrapped, WRAPPER_MS_MAX), row("import mpi4py.MPI", mpi4py, "openmpi", mpi4py)]
    if len(sys.argv) > 2:
        os.environ["PATH"] += f":{os.path.dirname(sys.argv[3])}"  # without its squashfuse, it would unpack the file
        torch = [f"{sys.argv[2]}/bin/python", "-c", "import torch"]
        contained = [sys.argv[3], "-q", "exec", "image.sif", "ring"]
        met += [row("import torch", torch, "^(?!.*PET_NNODES).*WORLD_SIZE", torch),
                row("a SIF file of 1 GB", contained, "openmpi", ["unshare", "--map-root-user", *contained])]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
