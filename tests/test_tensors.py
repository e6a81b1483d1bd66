"""Tensors as arguments, on both back ends. A first call and a later one take different paths, so each is made twice."""
# ruff: noqa: F811

import ctypes
import gc
import sys
from types import SimpleNamespace

import dlpack_producer as dlpack
import numpy
import pytest

from support import ROOT, run
from test_layer_promise import ones, project, shop  # noqa: F401

pytestmark = pytest.mark.xdist_group("shop")


@pytest.fixture(params=[dlpack.ByTable, dlpack.ByMethod, dlpack.ByOldMethod])
def tensor(request):
    """Each test must leave no export undeleted."""
    yield request.param
    gc.collect()
    assert dlpack.exported == {}


def twice(function, *arguments):
    first, second = function(*arguments), function(*arguments)
    assert first == second
    return first


def refuses(error, match, function, *arguments):
    for _ in range(2):
        with pytest.raises(error, match=match):
            function(*arguments)


def test_a_tensor_is_read_and_written_in_place(shop, tensor):
    cells = numpy.zeros((2, 3), "i4")
    twice(shop.fill, tensor(cells), 6)
    assert cells.tolist() == [[1, 2, 3], [4, 5, 6]]
    for given in (tensor(cells), tensor(cells.T), tensor(cells, strides=None)):
        assert twice(shop.sum, given, 6) == 21
    assert twice(shop.sum, tensor(cells[0], byte_offset=12), 3) == 15
    assert twice(shop.sum, tensor(numpy.array(7, "i4")), 1) == 7
    assert twice(shop.sum, tensor(cells[:0], data=None), 0) == 0


@pytest.mark.parametrize(
    ("error", "match", "array", "said"),
    [
        (ValueError, "room for 1", ones(1, "f8"), {}),
        (ValueError, "not contiguous", ones(4, "f8")[::2], {}),
        (ValueError, "not contiguous", ones(2, "f8")[::-1], {}),
        (ValueError, "not contiguous", numpy.broadcast_to(1.0, 2), {}),
        (ValueError, "not aligned", ones(2, "f8"), {"byte_offset": 4}),
        (ValueError, "no memory", ones(2, "f8"), {"data": None, "byte_offset": 8}),
        (ValueError, "no definite shape", ones((1, 1), "f8"), {"shape": (ctypes.c_int64 * 2)(-1, -2)}),
        (TypeError, "not of int64", ones(2, "i8"), {}),
        (TypeError, "not of float32", ones(4, "f4"), {}),
        (TypeError, "not of complex64", ones(2, "c8"), {}),
        (TypeError, "not of 16 bytes", ones(2, "f8"), {"lanes": 2}),
        (TypeError, "no whole bytes", ones(2, "f8"), {"bits": 68}),
        (TypeError, "has no addresses", ones(2, "f8"), {"device": dlpack.METAL}),
        (TypeError, "has no addresses", ones(2, "f8"), {"device": 65}),
    ],
)
def test_a_tensor_is_checked_as_any_array_is(shop, tensor, error, match, array, said):
    assert twice(shop.sum_doubles, tensor(ones(2, "f8")), 2) == 2
    refuses(error, f"values .*{match}", shop.sum_doubles, tensor(array, **said), 2)


@pytest.mark.parametrize("shape", [(2**33,), (2**17, 2**16), (2**31, 4)])
def test_a_tensor_of_more_items_than_32_bits_count_is_measured(shop, tensor, shape):
    said = {"shape": (ctypes.c_int64 * len(shape))(*shape), "strides": None}
    given = tensor(ones((2,) * len(shape), "f8"), **said)
    assert twice(shop.sum_doubles, given, 2) == 2
    refuses(ValueError, f"room for {2**33} items", shop.sum_doubles, given, 2**33 + 1)


@pytest.mark.parametrize("tensor", [dlpack.ByTable, dlpack.ByMethod], indirect=True)
def test_a_versioned_tensor_may_be_read_only_or_too_new(shop, tensor):
    for flags in (dlpack.READ_ONLY, dlpack.IS_COPY):
        assert twice(shop.sum, tensor(ones(2), flags), 2) == 2
        refuses(TypeError, "read-only", shop.fill, tensor(ones(2), flags), 2)
    refuses(TypeError, "DLPack 2", shop.sum, tensor(ones(2), major=2), 2)


def test_only_a_tensor_on_the_host_is_host_memory(shop, tensor):
    assert twice(shop.fill, tensor(ones(1), device=dlpack.PINNED), 1) is None
    assert twice(shop.fill_area, tensor(ones(1), device=dlpack.CUDA), 1, 1) is None
    refuses(TypeError, "must be in host memory", shop.fill, tensor(ones(1), device=dlpack.CUDA), 1)


def test_bfloat16_is_not_any_other_type(shop, tensor):
    source, target = ones(2, "u2"), numpy.zeros(2, "u2")
    twice(shop.copy, tensor(source, code=dlpack.BFLOAT), tensor(target, code=dlpack.BFLOAT), 2, shop.Type.BF16)
    assert target.tolist() == [1, 1]
    refuses(TypeError, "not of 2 bytes", shop.copy, tensor(source, code=dlpack.BFLOAT), target, 1, shop.Type.F32)


def test_rows_of_a_tensor_are_checked(shop, tensor):
    assert twice(shop.second_row, tensor(ones((2, 3), "f8"))) == 3
    refuses(ValueError, "shape", shop.second_row, tensor(ones((3, 2), "f8")))
    refuses(ValueError, "row-major", shop.second_row, tensor(ones((3, 2), "f8").T))


def test_a_tensor_is_no_handle_and_no_address(shop, tensor):
    class Scalar(tensor):
        def __index__(self):
            return 7

    assert twice(shop.sum, Scalar(numpy.array(7, "i4")), 1) == 7
    refuses(TypeError, "must be Cart", shop.cart_value, Scalar(numpy.array(7, "i8")))


def test_a_tensor_that_c_or_a_record_keeps_stays_exported(shop, tensor):
    with shop.cart_new(0) as cart:
        shop.cart_attach(cart, tensor(ones(2)), 2)
        item = shop.Item(values=tensor(ones(3)), count=3)
        gc.collect()
        assert (len(dlpack.exported), shop.cart_total(cart), shop.item_total(item)) == (2, 2, 3)


def test_a_producer_is_asked_for_no_copy_and_no_synchronisation(shop):
    for device, stream in ((dlpack.CPU, None), (dlpack.CUDA, -1)):
        given = dlpack.ByMethod(ones(1), device=device)
        shop.sum(given, 1)
        assert given.asked == {"stream": stream, "copy": False}


def test_a_producer_that_cannot_leave_its_stream_alone_is_asked_again(shop):
    class Strict(dlpack.ByMethod):
        def __dlpack__(self, stream=None, **options):
            if stream is not None:
                raise RuntimeError("invalid resource handle")
            return super().__dlpack__(**options)

    assert twice(shop.sum, Strict(ones(2), device=dlpack.CUDA), 2) == 2


def test_a_producer_that_fails_is_a_type_error(shop):
    class Refusing:
        def __dlpack__(self, **options):
            raise BufferError("it is sparse")

    refuses(TypeError, "values could not be exported through DLPack: it is sparse", shop.sum, Refusing(), 1)
    refuses(TypeError, "values could not be exported", shop.sum, dlpack.ByTable(None), 1)
    refuses(TypeError, "no unused DLPack capsule", shop.sum, SimpleNamespace(__dlpack__=lambda **_: 7), 1)


def test_numpy_as_a_producer(shop):
    cells = ones(2)
    given = SimpleNamespace(__dlpack__=cells.__dlpack__, __dlpack_device__=cells.__dlpack_device__)
    references = sys.getrefcount(cells)
    twice(shop.fill, given, 2)
    assert (cells.tolist(), sys.getrefcount(cells)) == ([1, 2], references)
    cells.flags.writeable = False
    refuses(TypeError, "read-only", shop.fill, given, 2)


# cuda-python, as stand-ins with the members that its classes have


class CUdeviceptr:
    def __init__(self, address):
        self.address = address

    def __int__(self):
        return self.address


class Buffer:
    __module__ = "cuda.core._memory._buffer"

    def __init__(self, array, is_host_accessible=False):
        self.array, self.is_host_accessible, self.is_closed = array, is_host_accessible, False
        self.handle, self.size = CUdeviceptr(array.ctypes.data), array.nbytes

    def __dlpack__(self, **options):
        return self.array.view("i1").__dlpack__(**options)


def test_a_device_pointer_is_an_address_of_memory_on_a_device(shop):
    cells = ones(2)
    pointer = CUdeviceptr(cells.ctypes.data)
    assert twice(shop.sum, pointer, 2) == 2
    refuses(ValueError, "room for 0", shop.sum, CUdeviceptr(0), 2)
    refuses(TypeError, "must be in host memory", shop.fill, pointer, 2)
    refuses(TypeError, "must be Cart", shop.cart_value, pointer)


def test_a_cuda_buffer_is_untyped_and_has_a_size(shop):
    buffer = Buffer(ones(2, "f8"))
    assert twice(shop.sum_doubles, buffer, 2) == 2
    refuses(ValueError, "room for 2", shop.sum_doubles, buffer, 3)
    refuses(TypeError, "must be in host memory", shop.fill, buffer, 1)
    assert twice(shop.fill, Buffer(ones(1), is_host_accessible=True), 1) is None
    buffer.is_closed = True
    refuses(ValueError, "closed", shop.sum_doubles, buffer, 0)


def test_no_framework_is_imported(project):
    code = "import shop, sys; shop.sum([1], 1); print({'numpy', 'torch', 'cuda'} & set(sys.modules))"
    environment = {"PYTHONPATH": project / "python", "SHOP_LIBRARY": project / "libshop.so"}
    assert run(sys.executable, "-c", code, env=environment) == "set()\n"


@pytest.mark.parametrize("back_end", ["ctypes", "native"])
def test_a_short_path_asks_a_torch_tensor_what_dlpack_does_not_say(project, back_end):
    environment = {"PYTHONPATH": project / "python", "SHOP_LIBRARY": project / "libshop.so", "SHOP_BACKEND": back_end}
    assert run(sys.executable, ROOT / "tests" / "torch_stand_in.py", env=environment).splitlines() == [
        "values has room for 1 items, but 2 are needed",
        "values is not contiguous",
        "values is a view whose memory holds other values. Call its resolve_conj() or resolve_neg().",
        "values is a tensor with no memory",
        f"{back_end} 5",
    ]


def test_an_array_that_numpy_has_no_buffer_of_is_named(shop):
    refuses(ValueError, "values has no buffer", shop.sum, ones(2, "m8[s]"), 1)


# CI has neither torch, which is large, nor ml_dtypes. These run where they are installed.


def test_numpys_bfloat16(shop):
    source = ones(2, pytest.importorskip("ml_dtypes").bfloat16)
    target = numpy.zeros_like(source)
    twice(shop.copy, source, target, 2, shop.Type.BF16)
    assert target.tolist() == [1, 1]
    refuses(ValueError, "room for 2", shop.copy, source, target, 3, shop.Type.BF16)
    refuses(TypeError, "not of 2 bytes", shop.sum, source, 1)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_torch_tensors_and_parameters(shop, torch):
    class Subclass(torch.Tensor):
        pass

    values = torch.arange(6, dtype=torch.float64)
    for given in (values, torch.nn.Parameter(values), values.view(2, 3).T, values.as_subclass(Subclass)):
        assert twice(shop.sum_doubles, given, 6) == 15
    assert twice(shop.sum_doubles, values[4:], 2) == 9
    assert twice(shop.sum_doubles, values[5], 1) == 5
    source, target = torch.ones(2, dtype=torch.bfloat16), torch.zeros(2, dtype=torch.bfloat16)
    twice(shop.copy, source, target, 2, shop.Type.BF16)
    cells = torch.zeros(2, dtype=torch.int32)
    twice(shop.fill, cells, 2)
    assert (target.tolist(), cells.tolist()) == ([1, 1], [1, 2])


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_a_nested_tensor_is_its_items_end_to_end(shop, torch):
    nested = torch.nested.nested_tensor([[1, 2], [3], [4, 5]], dtype=torch.float64)
    assert twice(shop.sum_doubles, nested, 5) == 15
    assert twice(shop.sum_doubles, nested.narrow(0, 0, 2), 3) == 6
    refuses(ValueError, "room for 3", shop.sum_doubles, nested.narrow(0, 0, 2), 4)
    refuses(ValueError, "not contiguous", shop.sum_doubles, nested.narrow(0, 1, 2), 1)


def test_a_write_does_not_reach_a_lazy_clones_original(shop, torch):
    original = torch.zeros(2, dtype=torch.int32)
    for _ in range(2):
        clone = torch._lazy_clone(original)
        shop.fill(clone, 2)
        assert (clone.tolist(), original.tolist()) == ([1, 2], [0, 0])


def test_torch_tensors_that_c_would_misread(shop, torch):
    values, freed = torch.ones(4, dtype=torch.float64), torch.ones(4, dtype=torch.float64)
    pairs = torch.ones(1, dtype=torch.complex128)
    in_freed = freed[1:]
    freed.untyped_storage().resize_(0)
    leaf = values.clone().requires_grad_()
    [zeros] = torch.autograd.grad(leaf.sgn().sum(), leaf)
    negated = torch.ones(2, dtype=torch.complex128).conj().imag.as_strided((2,), (1,), 0)
    assert twice(shop.sum_doubles, values, 4) == 4
    for error, match, given, count in [
        (ValueError, "room for 4", values, 5),
        (ValueError, "not contiguous", values[::2], 2),
        (ValueError, "not contiguous", values[0].expand(4), 4),
        (TypeError, "not of float32", values.float(), 1),
        (TypeError, "could not be exported", values.to_sparse(), 1),
        (TypeError, "could not be exported", values.to("meta")[1:], 1),
        (ValueError, "no memory", freed, 1),
        (ValueError, "no memory", in_freed, 1),
        (ValueError, "no memory", zeros[1:], 1),
        (ValueError, "other values", negated, 2),
        (ValueError, "other values", pairs.conj().imag, 1),
    ]:
        refuses(error, match, shop.sum_doubles, given, count)
    assert twice(shop.copy, pairs, pairs, 1, shop.Type.I8) is None
    refuses(ValueError, "other values", shop.copy, pairs.conj(), pairs, 1, shop.Type.I8)
