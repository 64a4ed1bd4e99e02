"""Generates mpi.h and the MPI entry points from tables; docs/bindings.md describes them."""
