"""FlagCX and NVSHMEM on a real GPU. docs/contributing.md says how to run these."""

import array
import ctypes
import os

import flagcx_bindings as flagcx
import nvshmem_bindings as nvshmem
import pytest

for name in ("FLAGCX_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME", "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME"):
    os.environ.setdefault(name, "lo")
os.environ.setdefault("NVSHMEM_REMOTE_TRANSPORT", "none")


def load(package):
    try:
        package.load()
    except package.LibraryNotFoundError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def device(gpu):
    load(flagcx)
    with flagcx.device_handle_init() as device:
        device.set_device(0)
        yield device


@pytest.fixture(scope="module")
def comm(device):
    # As it would be after a trip to another rank.
    unique_id = flagcx.UniqueId.from_bytes(bytes(flagcx.get_unique_id()))
    with flagcx.comm_init_rank(1, unique_id, 0) as comm:
        yield comm


def test_flagcx_all_reduce(device, comm):
    assert (device.get_vendor(), flagcx.comm_count(comm), flagcx.comm_user_rank(comm)) == ("NVIDIA", 1, 0)
    sent, received = array.array("f", range(256)), array.array("f", [0] * 256)
    memory, copy = flagcx.MemType.DEVICE, flagcx.MemcpyType
    source, target = (device.device_malloc(1024, memory, None) for _ in range(2))
    with device.stream_create() as stream:
        device.device_memcpy(source, sent, 1024, copy.HOST_TO_DEVICE, stream)
        flagcx.all_reduce(source, target, 256, flagcx.DataType.FLOAT32, flagcx.RedOp.SUM, comm, stream)
        device.device_memcpy(received, target, 1024, copy.DEVICE_TO_HOST, stream)
        device.stream_synchronize(stream)
        assert device.stream_query(stream) is flagcx.Result.SUCCESS
    assert received == sent
    for address in (source, target):
        device.device_free(address, memory, None)


def test_flagcx_ipc_handles(device):
    address = device.device_malloc(1 << 21, flagcx.MemType.DEVICE, None)
    handle, size = device.ipc_mem_handle_create()
    with handle:
        device.ipc_mem_handle_get(handle, address)
        assert size == 64
        assert any(ctypes.string_at(handle, size))
    device.device_free(address, flagcx.MemType.DEVICE, None)


def test_flagcx_signal_reaches_the_library(device, comm):
    # There is no such peer, and the library can only say so if each argument is where it looks.
    with device.stream_create() as stream, pytest.raises(flagcx.FlagcxError) as caught:
        flagcx.signal(5, 0, comm, stream)
    assert caught.value.status is flagcx.Result.INVALID_ARGUMENT


def test_nvshmem_put_and_get(gpu):
    load(nvshmem)
    unique_id, attributes = nvshmem.UniqueId(), nvshmem.InitAttr()
    nvshmem.get_uniqueid(unique_id)
    nvshmem.set_attr_uniqueid_args(0, 1, unique_id, attributes)
    nvshmem.hostlib_init_attr(nvshmem.Flags.INIT_WITH_UNIQUEID, attributes)
    assert (nvshmem.my_pe(), nvshmem.n_pes(), nvshmem.team_my_pe(nvshmem.TEAM_WORLD)) == (0, 1, 0)
    address = nvshmem.malloc(64)
    nvshmem.int_p(address, 1234, 0)
    nvshmem.quiet()
    assert nvshmem.int_g(address, 0) == 1234
    nvshmem.free(address)
    nvshmem.hostlib_finalize()
