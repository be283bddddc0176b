#!/usr/bin/env bats
# Python programs under a plain srun: mpi4py becomes one world, and a farm stays one.
# shellcheck disable=SC2016 # the jobs expand these

load ../support/slurm

setup() {
    cluster_setup
    cp "$FP_CHECKOUT/tests/programs/ring.py" .
}

# The ways to start ring.py with the Python in $BIN. Each prints what its ranks found.
write_ways() {
    mkdir -p solver
    echo 'import ring' | tee model.py >solver/__main__.py
    echo 'import model' >main.py
    cat >ways.bash <<'EOF'
way() { echo "$(srun -N2 "$@" 2>&1 | grep -a '^ring\|^fabprep' | xargs): $*"; }
printf '#!%s\nimport ring\n' "$BIN/python3" >direct
printf '#!/usr/bin/env python3\nimport ring\n' >by-env
chmod +x direct by-env
"$BIN/python3" -m venv --without-pip --system-site-packages .venv
way --fabprep=off "$BIN/python3" ring.py || true
way "$BIN/python3" ring.py
way ./direct
way .venv/bin/python main.py
export PATH=$BIN:$PATH
way ./by-env
way env A=b python3 -u -m solver
way python3 -c 'import ring'
way python3 -m mpi4py ring.py
way bash -c '. .venv/bin/activate && python ring.py'
EOF
}

assert_one_world_each_way() {
    assert_success
    assert_count "$1" '^ring n=2: '
    assert_count 1 '^(ring n=1 ring n=1)?: --fabprep=off '
    assert_count $(($1 + 1)) .
}

@test "mpi4py on Debian's Open MPI is one world, however it is started" {
    write_ways
    run on_cluster --env BIN=/usr/bin <ways.bash
    assert_one_world_each_way 8
}

@test "mpi4py on conda-forge's MPICH is one world, though the mpirun on PATH is Open MPI's" {
    needs_conda
    write_ways
    cat >>ways.bash <<'EOF'
way uv run --offline --no-cache --no-project --python .venv ring.py
PATH=/usr/bin:/bin way --fabprep=mpi=path "$BIN/python3" ring.py
EOF
    run on_cluster --mpi openmpi --env "BIN=$(provide python)/bin" <ways.bash
    assert_one_world_each_way 10
}

@test "conda run joins Open MPI, and closes MPICH's connection, for which the advice works" {
    only_on debian13
    needs_conda
    run on_cluster --env "ENV=$(provide python)" <<'EOF'
conda=("$ENV/bin/conda" run --no-capture-output -p "$ENV")
srun -N2 "${conda[@]}" /usr/bin/python3 ring.py
srun -N2 "${conda[@]}" python ring.py
if srun -N2 --mpi=pmi2 --fabprep=off "${conda[@]}" python ring.py >typed 2>&1; then exit 1; fi
"${conda[@]}" srun -N2 python ring.py
EOF
    assert_success
    assert_count 2 '^ring n=2$'
    assert_count 2 '^ring n=1$'
    assert_count 1 '^fabprep: The tasks are not joined.*put `conda run` before srun'
    run cat typed
    assert_contains 'Bad file descriptor'
}

@test "a Python farm solves its cases as under off, and is told once how to join them" {
    needs_release debian13 # Open MPI 4 does not run alone under srun
    cat >cases.py <<'EOF'
import os
from mpi4py import MPI
if MPI.COMM_WORLD.rank == 0:
    print("solved", os.environ["SLURM_PROCID"])
EOF
    printf '%s\n' 'import subprocess' 'for _ in range(2): subprocess.run(["./ring"], check=True)' >driver.py
    run on_cluster --mpi mpich <<'EOF'
for mode in off on; do
    srun -N2 --fabprep=$mode python3 cases.py 2>"$mode.err" | sort | xargs
    srun -N2 --fabprep=$mode python3 driver.py 2>>"$mode.err" | xargs
done
srun -N2 --mpi=none python3 cases.py | sort | xargs
srun -N2 --mpi=pmix python3 cases.py
cat off.err on.err
EOF
    assert_success
    assert_count 3 '^solved 0 solved 1$'
    assert_count 2 '^(ring n=1 ?){4}$'
    assert_line 'solved 0'
    assert_count 1 '^fabprep: '
    assert_line_matches '^fabprep: The tasks are not joined: cases.py reads SLURM_PROCID.* --mpi=pmix'
}

@test "stack= joins the ranks behind a driver that cannot be read, and help lists it" {
    echo 'exec "./ring";' >driver.pl
    run on_cluster --mpi mpich <<'EOF'
srun -N2 perl driver.pl | xargs
srun -N2 --fabprep=stack=ring perl driver.pl
batch -N2 --fabprep=stack="$PWD/ring" --wrap 'srun perl driver.pl'
srun --fabprep=help | grep -c '^  stack=auto|FILE '
EOF
    assert_success
    assert_output $'ring n=1 ring n=1\nring n=2\nring n=2\n1'
}
