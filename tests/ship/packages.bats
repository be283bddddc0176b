#!/usr/bin/env bats
# The Debian and RPM packages. They are installed only in a cluster's scratch copy of this system.
# shellcheck disable=SC2016 # the builder's shell expands its script

load ../support/ship

slurm_release() { dpkg-query -Wf '${Version}' libslurm-dev | cut -d . -f 1,2; }

# Optimizing takes most of a build's time.
unless_full() { is_full || echo "$1"; }

# assert_life_cycle INSTALL REMOVE: an admin installs, enables, and removes without disabling first.
assert_life_cycle() {
    run on_cluster --root --scratch --mpi mpich --no-plugin --env "INSTALL=$1" --env "REMOVE=$2" \
        --slurm-conf PlugStackConfig=/etc/slurm/plugstack.conf <<'SCRIPT'
quiet() { bash -c "$1" >package.log 2>&1 || { cat package.log && false; }; }
mkdir -p /etc/slurm/plugstack.conf.d
rm -f /etc/slurm/plugstack.conf.d/*
echo 'include /etc/slurm/plugstack.conf.d/*.conf' >/etc/slurm/plugstack.conf

quiet "$INSTALL"
echo "installed: $(as_user srun -N2 ./ring | xargs)"

/usr/bin/fabprep setup | grep -o 'optional /usr/.*/fabprep.so' | head -n 1 | sed s/optional/required/ \
    >/etc/slurm/plugstack.conf.d/fabprep.conf || [ -s /etc/slurm/plugstack.conf.d/fabprep.conf ]
printf '%s\n' TaskProlog=/usr/libexec/fabprep/task-prolog Prolog=/usr/libexec/fabprep/prolog \
    Epilog=/usr/libexec/fabprep/epilog >>"$SLURM_CONF"
scontrol reconfigure
for node in n1 n2; do
    until as_user srun -w $node -n1 true 2>/dev/null; do sleep .2; done
done
echo "enabled: $(as_user srun -N2 ./ring | xargs)"

quiet "$INSTALL"
echo "upgraded: $(as_user srun -N2 ./ring | xargs)"

quiet "$REMOVE"
echo "removed: $(as_user srun -N2 ./ring 2>&1 | xargs)"
echo "told: $(grep -c '^fabprep: ' package.log)"

rm /usr/libexec/fabprep/task-prolog
as_user srun true 2>/dev/null || echo "without the stand-in: tasks fail"
SCRIPT
    assert_success
    assert_output "installed: ring n=1 ring n=1
enabled: ring n=2
upgraded: ring n=2
removed: ring n=1 ring n=1
told: 4
without the stand-in: tasks fail"
}

@test "make deb gives a package for this Slurm, clean under lintian, and safe to install and remove" {
    as_builder '"$FP_SOURCE/configure" && '"$(unless_full DEB_BUILD_OPTIONS=noopt)"' make deb'
    package=$(echo "$WORK"/fabprep_*.deb)
    assert_match "$package" "\+slurm$(slurm_release)_"
    run dpkg-deb --field "$package" Depends Breaks Recommends
    assert_line 'Recommends: libsquashfs1'
    assert_contains "slurm-wlm-basic-plugins (>= $(slurm_release))"
    assert_contains "slurm-wlm-basic-plugins (>> $(slurm_release).999)"
    as_builder 'lintian --fail-on error fabprep_*.deb'
    assert_life_cycle "dpkg --install $package" "dpkg --purge fabprep"
}

@test "a user with a large uid gets a whole tarball, and rpmbuild a source package from it" {
    chmod 777 "$WORK"
    BUILDER=1234567890 as_builder '"$FP_SOURCE/configure" --without-slurm && make dist'
    tarball=$(echo "$WORK"/fabprep-*.tar.gz)
    run tar -tf "$tarball"
    assert_line_matches '/configure$'
    # needs_of RPMBUILD-ARG...: the source package's needs, and then the binary one's.
    needs_of() {
        rm -rf SRPMS
        as_builder "rpmbuild -ts --define '_topdir $WORK' ${*@Q} $tarball"
        rpm --query --package --requires SRPMS/*.src.rpm | sed 's/^/build /'
        tar -xOf "$tarball" --wildcards '*.spec' >spec
        rpmspec --query --queryformat '[%{REQUIRENEVRS}\n][%{RECOMMENDNEVRS}\n]' "$@" spec | sed 's/^/run /'
    }
    run needs_of
    assert_line 'build slurm-devel'
    assert_line "run slurm >= $(slurm_release)"
    assert_line 'build squashfs-tools-ng-devel'
    assert_line 'run squashfs-tools-ng-libs'
    run needs_of --define 'slurm_package slurm-ohpc' --define 'slurm_devel slurm-devel-ohpc' --without squashfs
    assert_line 'build slurm-devel-ohpc'
    assert_line "run slurm-ohpc >= $(slurm_release)"
    assert_count 2 'slurm|squashfs'
    # A source package needs no headers, and a Slurm in its own prefix comes from no package.
    run needs_of --define "slurm_prefix $WORK/absent"
    assert_line 'build gcc'
    refute_contains slurm
}

@test "make rpm gives a package for this Slurm, safe to install and remove" {
    as_builder '"$FP_SOURCE/configure" && '"$(unless_full CFLAGS=-O0)"' make rpm SLURM_PACKAGE=our-slurm'
    package=$(echo "$WORK"/fabprep-[0-9]*.rpm)
    assert_match "$package" "\.slurm$(slurm_release)\."
    run rpm --query --package --requires --conflicts "$package"
    assert_line "our-slurm >= $(slurm_release)"
    assert_line "our-slurm > $(slurm_release).999"
    # rpm's database knows none of Debian's packages.
    assert_life_cycle "rpm --upgrade --replacepkgs --nodeps --force-debian $package" "rpm --erase --force-debian fabprep"
}
