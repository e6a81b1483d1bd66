# cython: language_level=3
"""Cython code that uses two CUDA libraries, and builds with neither their headers nor the libraries."""

from mathdx_bindings.native cimport get_version, get_version_ex
from nvshmem_bindings.cy cimport (
    NVSHMEMX_INIT_THREAD_PES,
    NVSHMEMX_INIT_WITH_UNIQUEID,
    flags,
    nvshmem_info_get_name,
    nvshmemx_init_status,
)


def describe():
    cdef flags chosen = NVSHMEMX_INIT_THREAD_PES | NVSHMEMX_INIT_WITH_UNIQUEID
    cdef char name[256]
    cdef int status
    cdef int version = get_version()
    chosen = chosen | NVSHMEMX_INIT_THREAD_PES
    with nogil:
        nvshmem_info_get_name(name)
        status = nvshmemx_init_status()
    return name.decode(), status, chosen, version, get_version_ex()
