#!/usr/bin/env bats
# Which MPI a Python program loads. The interpreter is real, and the packages are made up.
# shellcheck disable=SC2016 # the scripts expand these

load ../support/stack

# environment FOLDER mpich|openmpi: a virtual one with mpi4py, whose site-packages are left in $SITE.
environment() {
    needs python3
    python3 -m venv --without-pip "$1"
    SITE=$(echo "$PWD/$1"/lib/python3*/site-packages)
    library mpich/libmpi.so.12.4.1 'void MPI_Get_version(void) {}'
    library openmpi/libmpi.so.40.40.7 'void MPI_Get_version(void) {} int ompi_mpi_comm_self;'
    write "$SITE/mpi4py/__init__.py"
    extension "$SITE/mpi4py/MPI.so" "$2"
    write ring.py 'from mpi4py import MPI'
}

extension() { library "$1" "${3:-}" "$2"/libmpi.so.?? -Wl,-rpath,"$PWD/$2"; }

# write PATH LINE...
write() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# each WHAT: every paragraph on standard input is a program.
each() {
    local text
    while IFS= read -r -d '' text; do
        write main.py "$text"
        assert_seen "$1" env/bin/python main.py || fail "the program:" "$text"
    done < <(awk -v RS= '{ printf "%s%c", $0, 0 }')
}

@test "the interpreter is found by path, PATH, shebang, env, uv and conda, and takes -m and -c" {
    environment .venv mpich
    environment conda/envs/sim openmpi
    mkdir conda/envs/sim/conda-meta tools
    cp /bin/true tools/uv && cp /bin/true tools/conda
    write direct "#!$PWD/.venv/bin/python -u" 'import ring'
    write by-env '#!/usr/bin/env python3' 'import ring'
    write solver/__main__.py 'from . import core'
    write solver/core.py 'import mpi4py.MPI'
    write by-sh '#!/bin/sh' "'''exec' $PWD/.venv/bin/python \"\$0\" \"\$@\"" "' '''" 'import ring' 'main(1, 2)'
    chmod +x direct by-env by-sh
    assert_seen mpich ./by-sh
    assert_seen mpich .venv/bin/python ring.py
    assert_seen mpich ./direct
    assert_seen mpich tools/uv run ring.py
    assert_seen openmpi tools/conda run --no-capture-output -p conda/envs/sim python ring.py
    CONDA_ENVS_PATH=$PWD/conda/envs assert_seen openmpi tools/conda run -n sim python ring.py
    assert_seen mpich tools/uv --offline run python ring.py
    mkdir conda/bin && cp /bin/true conda/bin/conda
    assert_seen openmpi bash -c 'eval "$($PWD/conda/bin/conda shell.bash hook)"; conda activate sim; python ring.py'
    assert_seen nothing tools/uv run --with mpi4py ring.py
    PATH=$PWD/.venv/bin:$PATH
    assert_seen mpich ./by-env
    assert_seen mpich python3 -u -W ignore -m solver --steps 3
    assert_seen mpich python -c 'import sys; from mpi4py import MPI'
    assert_seen mpich python -m mpi4py direct
    assert_seen mpich bash -c 'source conda/envs/sim/bin/activate; . .venv/bin/activate; python ring.py'
    assert_seen mpich bash -c 'python --version; python ring.py'
    script tools/python3 "exec $PWD/.venv/bin/python \"\$@\""
    assert_seen mpich tools/python3 ring.py
    assert_seen nothing python -c 'print("import mpi4py.MPI")'
}

@test "packages are found where Python finds them" {
    environment other openmpi
    local other=$SITE
    environment env mpich
    PYTHONPATH=$other assert_seen openmpi env/bin/python ring.py
    PYTHONPATH=$other assert_seen mpich env/bin/python -E ring.py
    rm -r "$SITE/mpi4py"
    assert_seen nothing env/bin/python ring.py
    write "$SITE/more.pth" '# a comment' 'import os' "$other"
    assert_seen openmpi env/bin/python ring.py
    mkdir -p "$HOME/.local" && mv other/lib "$HOME/.local/"
    assert_seen openmpi "$(realpath env/bin/python)" ring.py
    assert_equal "$(jq -r .libmpi.path <<<"$output")" "$PWD/openmpi/libmpi.so.40.40.7"
}

@test "an editable install, Debian's petsc4py and a folder beside the script are found" {
    environment env mpich
    write project/solver/__init__.py 'from mpi4py import MPI'
    write "$SITE/__editable__.solver-1.pth" 'import __editable___solver_1_finder; __editable___solver_1_finder.install()'
    write "$SITE/__editable___solver_1_finder.py" 'import sys' \
        "MAPPING: dict[str, str] = {'other': '/nowhere/other', 'solver': '$PWD/project/solver'}"
    write "$SITE/petsc4py.pth" "import sys, os; sys.path.append((os.getenv('PETSC_DIR') or '/usr/lib/petsc') + '/lib/python3/dist-packages')"
    write petsc/lib/python3/dist-packages/petsc4py/__init__.py
    extension petsc/lib/python3/dist-packages/petsc4py/lib/PETSc.so openmpi
    assert_seen mpich env/bin/python -c 'import solver'
    PETSC_DIR=$PWD/petsc assert_seen openmpi env/bin/python -c 'from petsc4py import PETSc'
    write project/src/halo.py 'from mpi4py import MPI'
    local path
    for path in 'os.path.join(os.path.dirname(__file__), "..", "src")' 'str(Path(__file__).resolve().parents[1] / "src")'; do
        write project/bin/run.py "sys.path.insert(0, $path)" 'import halo'
        assert_seen mpich env/bin/python project/bin/run.py
    done
}

@test "a wheel of mpi4py takes the MPI that it would find as it starts" {
    environment env mpich
    rm "$SITE/mpi4py/MPI.so"
    library "$SITE/mpi4py/MPI.mpich.abi3.so" '' mpich/libmpi.so.12
    library "$SITE/mpi4py/MPI.openmpi.abi3.so" '' openmpi/libmpi.so.40
    ln -s libmpi.so.12 mpich/libmpi.so
    LD_LIBRARY_PATH=$PWD/mpich assert_seen mpich env/bin/python ring.py
    MPI4PY_LIBMPI=$PWD/mpich/libmpi.so.12 assert_seen mpich env/bin/python ring.py
    cp -a openmpi/* env/lib/
    LD_LIBRARY_PATH=$PWD/mpich assert_seen openmpi env/bin/python ring.py
}

@test "imports are followed through the user's modules and installed packages" {
    environment env mpich
    write model.py 'import os, grid.halo as halo'
    write grid/halo.py 'from mpi4py import (' '    MPI,' ')'
    write "$SITE/fem/__init__.py" 'from .core import *'
    extension "$SITE/fem/core.so" mpich 'void MPI_Init(void); void start(void) { MPI_Init(); }'
    each mpich <<'EOF'
import model

import fem

def main():
    from mpi4py import MPI
if __name__ == "__main__": main()

try:
    from mpi4py import MPI
except ImportError:
    MPI = None

import subprocess
from mpi4py import MPI
subprocess.run(["hostname"])

MPI = importlib.import_module("mpi4py.MPI")

import os, ring
local = int(os.environ["SLURM_LOCALID"])
cupy.cuda.Device(local).use()
EOF
    printf '\xef\xbb\xbf"""A model."""\r\nimport \\\r\n  model\r\n' >main.py
    assert_seen mpich env/bin/python main.py
    run fabprep doctor -- env/bin/python main.py
    assert_contains 'main.py imports model, which imports grid.halo, which imports mpi4py, which loads MPICH'
}

@test "a comment or a string is no import" {
    environment env mpich
    each nothing <<'EOF'
# from mpi4py import MPI

"""
from mpi4py import MPI
"""

text = 'it\'s; from mpi4py import MPI'

import mpi4py_fft_notes
EOF
}

@test "a farm stays one, and a package that merely can use MPI proves nothing" {
    environment env mpich
    mpich_program
    write "$SITE/plots/__init__.py" 'try:' '    from mpi4py import MPI' 'except ImportError:' '    pass'
    write "$SITE/h5py/__init__.py" 'from . import h5'
    extension "$SITE/h5py/h5.so" mpich
    write cases.py 'import os' 'case = os.getenv("SLURM_PROCID")'
    write "$SITE/sweep/__init__.py" 'import os, mpi4py.MPI' 'case = os.getenv("SLURM_PROCID")'
    each farm <<'EOF'
import os
from mpi4py import MPI
solve(int(os.environ["SLURM_PROCID"]))

import ring, cases

import subprocess
from mpi4py import MPI
subprocess.run(["./app", "in"])

import os, ring
os.system(f"{solver} in")

import ring, subprocess as shell
shell.run(["taskset", "-c", "0", "./app"])

import ring
from subprocess import call as start
start(["./app"])

import ring
from os import *
spawnl(P_WAIT, "./app")

import ring, subprocess
pool.map(subprocess.run, lines)

import os, ring
device = "cpu"
solve(cases[int(os.environ["SLURM_LOCALID"])])

import os, ring
solve(f"""seed {os.environ['SLURM_PROCID']}""")

from mpi4py import MPI
MPI.COMM_SELF.Spawn("./app", maxprocs=2)

import sweep

import plots

import h5py
EOF
    write main.py 'import h5py, ring'
    assert_seen mpich env/bin/python main.py
    write main.py 'import ring' 'pool = MPIPoolExecutor()'
    assert_seen farm env/bin/python main.py
    assert_seen mpich env/bin/python -m mpi4py.futures main.py
}

@test "past the limits the stack is unknown" {
    environment env mpich
    local i
    for i in {0..512}; do echo "import m$((i + 1))" >"m$i.py"; done
    write main.py 'import ring, m0'
    assert_seen nothing env/bin/python main.py
    { cat ring.py && head -c 5000000 /dev/zero | tr '\0' '\n'; } >main.py
    assert_seen nothing env/bin/python main.py
    rm main.py && mkfifo main.py
    assert_seen nothing env/bin/python main.py
}

@test "a PyTorch that loads NCCL is known by it, and gets a meeting point only on request" {
    environment env mpich
    library "$SITE/nvidia/nccl/lib/libnccl.so.2"
    write "$SITE/torch/__init__.py"
    library "$SITE/torch/_C.so" '' "$SITE/nvidia/nccl/lib/libnccl.so.2" -Wl,-rpath,'$ORIGIN/../nvidia/nccl/lib'
    write train.py 'import torch.distributed as dist'
    assert_seen nothing env/bin/python train.py
    assert_traits 'nccl torch'
    export SLURM_JOB_ID=7 SLURM_STEP_ID=2 SLURM_STEP_NUM_NODES=2 SLURM_STEP_NUM_TASKS=4 SLURM_NODEID=1 \
        SLURM_STEP_TASKS_PER_NODE='2(x2)' SLURM_GTIDS=1,3 SLURM_STEP_NODELIST='gpu[08-09]-ib'
    run fabprep plan -- env/bin/python train.py
    refute_contains MASTER_
    run fabprep plan --options torch=on -- env/bin/python train.py
    assert_line '  MASTER_ADDR=gpu08-ib'
    assert_line '  MASTER_PORT=10891'
    assert_line '  WORLD_SIZE=4'
    assert_line_matches '^ +1 .*RANK=3 LOCAL_RANK=1$'
    MASTER_PORT=29500 SLURM_STEP_RESV_PORTS=12000-12004 run fabprep plan --options torch=on -- env/bin/python -m torch.distributed.run train.py
    assert_line '  PET_MASTER_PORT=29500'
    refute_contains WORLD_SIZE
    SLURM_STEP_RESV_PORTS=12000-12004 run fabprep plan --options torch=on -- env/bin/python train.py
    assert_line '  MASTER_PORT=12000'
    local torchrun=(fabprep plan --options torch=on -- env/bin/python -m torch.distributed.run) alone
    for alone in --standalone --nnode=1 --rdzv_endpoint=localhost:0; do
        run "${torchrun[@]}" "$alone" train.py
        refute_contains PET_
    done
    run "${torchrun[@]}" train.py --standalone
    assert_line '  PET_NNODES=4'
    SLURM_STEP_NUM_NODES=1 SLURM_STEP_NUM_TASKS=1 SLURM_NODEID=0 SLURM_STEP_TASKS_PER_NODE=1 SLURM_GTIDS=0 \
        run "${torchrun[@]}" --nnodes 1 train.py
    assert_line '  PET_MASTER_PORT=10891'
}
