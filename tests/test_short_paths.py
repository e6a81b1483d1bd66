"""A short path, on either back end, takes exactly what the whole check takes."""
# ruff: noqa: F811

import ctypes
import itertools
import mmap
import pickle
import sys
import threading
from array import array

import numpy
import pytest
from dlpack_producer import ByTable

from support import import_from
from test_layer_promise import Device, ones, project, shop  # noqa: F401

pytestmark = pytest.mark.xdist_group("shop")


def read_only(data):
    data.flags.writeable = False
    return data


class Pinned(numpy.ndarray):
    """It is also a CUDA array, and as one it is shorter."""

    @property
    def __cuda_array_interface__(self):
        return self[:1].__array_interface__


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


def values():
    for code in [*"?bBhHiIlLqQefdgFD", ">i4", ">f8", "S4", "i4,i4", "m8[s]", "O"]:
        whole = numpy.zeros(8, code)
        yield from (whole, whole[:0], whole[:1], whole[::2], whole.reshape(2, 4).T, read_only(whole.copy()))
    for code in "iId":
        yield numpy.zeros(65, "u1")[1:].view(code)
        yield pickle.loads(pickle.dumps(numpy.zeros(8, code)))
        yield from (array(code, [0] * 8), array(code), memoryview(array(code, [0] * 8)).toreadonly())
        yield from (memoryview(array(code, [0] * 8))[::2], memoryview(bytearray(65))[1:].cast(code))
    for kind in (ctypes.c_int, ctypes.c_uint, ctypes.c_double, ctypes.c_char, ctypes.c_int.__ctype_be__, Pair):
        yield from (kind(), (kind * 8)(), (kind * 0)(), (kind * 4 * 2)(), (kind * 8).from_buffer(bytearray(65), 1))
    yield from ((ctypes.c_uint * 8)(2**31), (ctypes.py_object * 8)(), (ctypes.c_void_p * 8)())
    yield from (type("Mine", (base,), {})() for base in (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int))
    yield numpy.broadcast_arrays(ones(8), ones((1, 8)))[0]
    yield from (numpy.full(8, 2**31, "u4"), array("I", [2**31] * 8), numpy.zeros(8, "i4").view(Pinned))
    yield from (b"", bytes(8), bytes(64), bytearray(), bytearray(64), memoryview(bytes(64)), None, 0, -1, 2**64)
    yield from (mmap.mmap(-1, 64), mmap.mmap(-1, 64, access=mmap.ACCESS_READ), memoryview((ctypes.c_int * 8)()))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error), str(error)


def test_memory_gets_the_verdict_of_the_whole_check(shop, project):
    memory, items = (import_from(project / "python", f"shop.{name}") for name in ("_memory", "_items"))
    by_type = import_from(project / "python", "shop._api")._items_of_Type
    scratch = numpy.zeros(128, "u1")
    address = scratch.ctypes.data
    cases = [
        (shop.sum, memory.readable, "values", items.INT32),
        (shop.sum_doubles, memory.readable, "values", items.FLOAT64),
        (shop.send, memory.readable_buffer, "data", items.CHAR),
        (lambda value, count: shop.fill_area(value, count, 1), memory.writable, "cells", items.INT32),
    ]
    for kind in (*shop.Type, 77):
        item = by_type.get(kind) or items.UnknownDataType(kind)
        cases.append((lambda v, n, k=kind: shop.copy(v, address, n, k), memory.readable, "source", item))
        cases.append((lambda v, n, k=kind: shop.copy(address, v, n, k), memory.writable, "target", item))
    taken = 0
    for (function, check, name, item), value, count in itertools.product(cases, list(values()), (0, 1, 8, 9)):
        if value is None and name == "cells":
            continue  # It is optional.
        wanted = outcome(check, value, name, item, count)
        for _ in range(2):
            found = outcome(function, value, count)
            if isinstance(wanted, tuple) or function is shop.send:
                assert found == wanted, (name, value, count)
            else:
                assert not isinstance(found, tuple), (name, value, count)
                taken += 1
    assert taken > 1000


def test_the_commonest_values_never_reach_the_whole_check(shop, project, monkeypatch):
    given = [ones(2), ones((1, 2)), read_only(ones(2)), array("i", [1, 1]), memoryview(ones(2))]
    given.append((ctypes.c_int * 2)(1, 1))
    if shop.__name__ == "shop.native":
        given.append(ByTable(ones(2)))

    def results():
        sums = [shop.sum(value, 2) for value in given]
        sums.append(shop.sum_points(shop.Point(1, 2), 1))
        return sums, [shop.copy(source, bytearray(8), 2, shop.Type.I32) for source in (bytes(8), *given)]

    first = results()
    monkeypatch.setattr(import_from(project / "python", "shop._memory"), "_address", None)
    assert results() == first
    with pytest.raises(TypeError, match="not callable"):
        shop.sum([1, 1], 2)


def test_a_record_of_another_class_with_the_same_name_is_told_apart(shop):
    record = type(shop.Point.__name__, (ctypes.Structure,), {"_fields_": Pair._fields_})
    with pytest.raises(TypeError, match="not of another class of that name"):
        shop.sum_points(record(), 1)


@pytest.mark.parametrize("count", [2**62, 2**63, 2**64 - 1])
def test_a_huge_count_does_not_wrap_round(shop, count):
    with shop.cart_new(4) as cart:
        for call in (lambda: shop.sum(ones(4), count), lambda: shop.fill_for(cart, ones(4), count)):
            with pytest.raises(ValueError, match="room for 4 items, but far more are needed"):
                call()
    with shop.cart_new(0) as cart:
        assert shop.fill_for(cart, ones(4), count) is None


def test_a_formula_is_worked_out_beyond_its_parameters_width(shop):
    with pytest.raises(ValueError, match=f"but {2**32} are needed"):
        shop.fill_area(ones(4), 2**16, 2**16)


def test_a_short_path_leaves_nothing_behind(shop):
    with shop.cart_new(1) as cart:
        given = [bytearray(8), array("i", [0, 0]), ones(2), memoryview(ones(2)), Device(ones(2)), bytes(8), cart]
        before = [sys.getrefcount(each) for each in given]
        for value, count in itertools.product(given[:-1], (1, 1, 100)):
            outcome(shop.fill_for, cart, value, count)
            outcome(shop.copy, value, value, count, shop.Type.I32)
        del value
        assert [sys.getrefcount(each) for each in given] == before
        given[0].clear()  # This raises while there is an export.
        given[3].release()


def test_a_buffer_can_not_be_resized_during_the_call(shop):
    source = bytearray(8)
    shop.copy(source, bytearray(8), 8, shop.Type.I8)

    class Target:
        """It is looked at after the source."""

        @property
        def __cuda_array_interface__(self):
            source.clear()

    with pytest.raises(BufferError):
        shop.copy(source, Target(), 8, shop.Type.I8)


def test_a_handle_is_known_to_be_closed_whatever_its_class_and_attributes(shop):
    class Named(shop.Cart):
        pass

    with shop.cart_new(3) as cart:
        named = Named(cart)
        named.__dict__ = {"name": "weekly", **vars(named)}
        cart.name = "daily"
        assert (shop.cart_total(cart), shop.cart_total(named)) == (3, 3)
    for handle in (cart, named):
        with pytest.raises(shop.ClosedError):
            shop.cart_total(handle)


def test_a_handle_that_threads_use_through_both_back_ends_is_freed_once(shop, project):
    layers = [import_from(project / "python", f"shop.{name}") for name in ("_api", "native")]
    for _ in range(20):
        cart, started, results = shop.cart_new(3), threading.Barrier(5), set()

        def use(layer, cart=cart, started=started, results=results):
            started.wait()
            while (result := outcome(layer.cart_total, cart)) == 3:
                pass
            results.add(result[0])

        threads = [threading.Thread(target=use, args=[layer]) for layer in layers * 2]
        for thread in threads:
            thread.start()
        started.wait()
        cart.close()
        for thread in threads:
            thread.join()
        assert results == {shop.ClosedError}
