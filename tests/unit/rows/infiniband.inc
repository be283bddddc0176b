{"F16: UCX alone", IB "mpi=openmpi:4.1.4 libfabric=1.17 has=ucx,btl-openib", "btl=^ofi,openib mtl=^ofi"},
{"not for a user of libfabric", IB OMPI "libfabric=1.17 has=ucx $FI_PROVIDER=verbs", ""},
{"Debian switches UCX off", IB OMPI DEBIAN "libfabric=1.17 has=ucx,fi-verbs", "?infiniband-unused"},
