"""The Python layer's rules, on a small library. Every test runs against both back ends."""

import array
import ctypes
import enum
import gc
import inspect
import pickle
import sys
import tracemalloc
import weakref

import numpy
import pytest

from layer_builds import built
from support import (
    assert_black_changes_nothing,
    compile_cython,
    import_from,
    mypy,
    run,
    succeed,
    write,
)
from test_short_paths import outcome, values

pytestmark = pytest.mark.xdist_group("layer")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = built("toy", tmp_path_factory.getbasetemp())
    import_from(folder / "python", "toy").load(folder / "libtoy.so")
    return folder


@pytest.fixture(params=["_api", "native"])
def toy(request, project):
    return import_from(project / "python", f"toy.{request.param}")


def python(project, code, **env):
    return run(sys.executable, "-c", code, cwd=project / "python", env={"TOY_HOME": project, **env})


class Device:
    def __init__(self, length, typestr="<i4", read_only=False, strides=None):
        self.__cuda_array_interface__ = {
            "data": (4096, read_only),
            "shape": (length,),
            "typestr": typestr,
            "strides": strides,
        }


def test_results_are_returned(toy):
    assert toy.divide(17, 5) == (3, 2)
    assert toy.divide(a=9, b=3) == (3, 0)
    large = 2 ** (8 * ctypes.sizeof(ctypes.c_long) - 3)
    assert toy.double(large) == 2 * large
    assert toy.scale(1.25) == toy.scale(numpy.float32(1.25)) == 2.5
    assert toy.narrow(5, True) == -5
    assert toy.LIMIT == 3
    assert list(inspect.signature(toy.divide).parameters) == ["a", "b"]


def test_a_failing_status_raises_and_can_be_pickled(toy):
    with pytest.raises(toy.ToyError, match=r"toy_divide: it broke: BROKEN \(2\)") as caught:
        toy.divide(1, 0)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.status, str(copy)) == (toy.ToyError, toy.Status.BROKEN, str(caught.value))


def test_a_status_that_is_no_failure_is_returned(toy):
    assert toy.fail(0) is toy.Status.OK
    assert toy.fail(1) is toy.Status.BUSY


def test_a_value_that_the_enum_lacks_is_no_exception(toy):
    assert toy.color_of(1) is toy.Color.GREEN
    assert (toy.color_of(9), type(toy.color_of(9))) == (9, toy.Color)
    with pytest.raises(toy.ToyError) as caught:
        toy.fail(77)
    assert pickle.loads(pickle.dumps(caught.value)).status == 77


def test_flags_combine(toy):
    mode = toy.mode_echo(toy.Mode.READ | toy.Mode.TOP)
    assert isinstance(mode, enum.IntFlag)
    assert (mode, toy.Mode.TOP in mode, toy.Mode.WRITE in mode) == (2**31 + 1, True, False)


def test_strings(toy):
    assert [toy.length(text) for text in ("tøy", b"ab", "", None)] == [4, 2, 0, 99]
    assert toy.total_length(2, ["ab", b"cde"]) == 5
    assert toy.status_text(2) == "it broke"


@pytest.mark.parametrize(
    "values",
    [[1, 2, 3], (1, 2, 3), range(1, 4), array.array("q", [1, 2, 3]), numpy.arange(1, 4), (ctypes.c_int64 * 3)(1, 2, 3)],
    ids=lambda values: type(values).__name__,
)
def test_arrays_take_sequences_and_buffers(toy, values):
    assert toy.sum(3, values) == 6


def test_a_buffer_is_not_copied(toy):
    data = numpy.zeros((2, 2), numpy.int32, order="F")
    toy.ramp(4, data)
    assert data.ravel("F").tolist() == [0, 10, 20, 30]
    data.flags.writeable = False
    assert toy.address(data) == data.ctypes.data


def test_a_short_path_gives_c_the_address_that_the_whole_check_does(toy, project):
    whole_check = import_from(project / "python", "toy._memory").readable
    for value in values():
        wanted = outcome(whole_check, value, "pointer")
        assert [outcome(toy.address, value) for _ in range(2)] == [wanted, wanted], value


def test_a_ctypes_pointer_of_any_class_gives_c_its_value(toy):
    function = ctypes.CFUNCTYPE(None)(4096)
    subclasses = [type("Mine", (base,), {})(4096) for base in (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p)]
    for given in (function, *subclasses):
        assert [toy.address(given), toy.address(given)] == [4096, 4096]
    with pytest.raises(TypeError, match="must be an address or a buffer"):
        toy.ramp(1, function)


def test_pointers_take_addresses_device_arrays_and_streams(toy):
    class Stream:
        def __cuda_stream__(self):
            return 0, 77

    given = [None, 2**63 + 5, numpy.int64(12), ctypes.c_void_p(13), Device(1), Stream()]
    assert list(map(toy.address, given)) == [0, 2**63 + 5, 12, 13, 4096, 77]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda toy: toy.sum(4, [1, 2, 3])),
        (ValueError, lambda toy: toy.sum(1, None)),
        (ValueError, lambda toy: toy.ramp(4, array.array("i", [0] * 3))),
        (ValueError, lambda toy: toy.ramp(4, Device(3))),
        (ValueError, lambda toy: toy.ramp(2, numpy.zeros(4, numpy.int32)[::2])),
        (ValueError, lambda toy: toy.ramp(2, Device(2, strides=(8,)))),
        (ValueError, lambda toy: toy.length("a\0b")),
        (ValueError, lambda toy: toy.total_length(1, ["a\0b"])),
        (ValueError, lambda toy: toy.id_last(bytes(4))),
        (TypeError, lambda toy: toy.blob(4, b"abcd")),
        (TypeError, lambda toy: toy.ramp(1, [0])),
        (TypeError, lambda toy: toy.ramp(1, Device(1, read_only=True))),
        (TypeError, lambda toy: toy.ramp(1, Device(1, "<i8"))),
        (TypeError, lambda toy: toy.sum(1, array.array("i", [1, 2]))),
        (TypeError, lambda toy: toy.sum(1, numpy.ones(1))),
        (TypeError, lambda toy: toy.sum(1, [1.5])),
        (TypeError, lambda toy: toy.divide(1.5, 1)),
        (TypeError, lambda toy: toy.divide("1", 1)),
        (TypeError, lambda toy: toy.scale("1")),
        (TypeError, lambda toy: toy.length(3)),
        (TypeError, lambda toy: toy.address("text")),
        (TypeError, lambda toy: toy.id_last(toy.Hooks())),
        (TypeError, lambda toy: toy.box_fire(toy.get_table(), 1)),
        (TypeError, lambda toy: toy.each(1, "not callable", None)),
        (OverflowError, lambda toy: toy.narrow(128, False)),
        (OverflowError, lambda toy: toy.divide(2**31, 1)),
        (OverflowError, lambda toy: toy.sum(-1, [])),
        (OverflowError, lambda toy: toy.ramp(-1, bytearray())),
        (OverflowError, lambda toy: toy.sum(1, [2**63])),
        (OverflowError, lambda toy: toy.mode_echo(2**32)),
        (OverflowError, lambda toy: toy.address(2**64)),
        (OverflowError, lambda toy: toy.address(-1)),
        (OverflowError, lambda toy: toy.box_fire(-1, 1)),
    ],
)
def test_a_bad_argument_raises_before_c_is_called(toy, error, call):
    with pytest.raises(error):
        call(toy)


def test_leaving_off_the_size_and_the_buffer_returns_the_value(toy):
    assert (toy.blob(), toy.name(), toy.ramp()) == (b"a\0b\0", "tøy", [0, 10, 20])
    buffer = bytearray(4)
    assert toy.blob(4, buffer) is None
    assert buffer == toy.blob()


def test_with_frees_a_handle_exactly_once(toy):
    before = toy.box_frees()
    with toy.box_new() as box:
        assert toy.box_fire(box, 1) == -7
    box.close()
    with toy.box_new() as other:
        toy.box_free(other)
    assert toy.box_frees() == before + 2
    for use in (lambda: toy.box_fire(box, 1), lambda: toy.box_free(box), lambda: toy.address(box), box.__enter__):
        with pytest.raises(ValueError, match="after it was freed"):
            use()


def test_a_plain_handle_keeps_working(toy):
    before, address = toy.box_frees(), int(toy.box_new())
    gc.collect()
    assert (toy.box_fire(address, 1), toy.box_frees()) == (-7, before)
    toy.box_free(address)
    assert toy.box_frees() == before + 1


def test_a_table_has_methods(toy):
    table = toy.get_table()
    assert table.add(2, 3) == 5
    with pytest.raises(toy.ToyError, match=r"toy_table\.add"):
        table.add(-1, 0)
    with pytest.raises(NotImplementedError, match="absent is a null pointer"):
        table.absent()


def test_records(toy):
    made = toy.id_make()
    assert bytes(made) == b"\7\0\0\0a\0b\0\0\0\0\0\0\0\0*"
    for copy in (toy.Id.from_bytes(bytes(made)), pickle.loads(pickle.dumps(made))):
        assert (copy == made, toy.id_last(copy), toy.id_last(copy.ptr)) == (True, 42, 42)
    assert repr(toy.Id(version=1)) == r"Id(version=1, data=b'a\x00b')"
    assert toy.value_negate(toy.Value(whole=2**40)).whole == -(2**40)
    with pytest.raises(ValueError, match="16 bytes"):
        toy.Id.from_bytes(b"short")
    with pytest.raises(TypeError, match="no member"):
        toy.Id(versoin=1)


class Tracked:
    def __call__(self, user, item, label):
        return item + len(label or "") + len(user.__class__.__name__)


def tracked():
    """A callback and user data, and a way to count how many of the two are still alive."""
    pair = [Tracked(), Tracked()]
    references = list(map(weakref.ref, pair))

    def alive():
        gc.collect()
        return sum(reference() is not None for reference in references)

    return pair, alive


def test_a_callback_lives_for_the_call(toy):
    pair, alive = tracked()
    assert toy.each(2, pair.pop(), pair.pop()) == 15
    assert alive() == 0


@pytest.mark.parametrize("as_field", [False, True])
def test_a_callback_lives_as_long_as_its_handle(toy, as_field):
    pair, alive = tracked()
    with toy.box_new() as box:
        if as_field:
            toy.box_hook(box, toy.Hooks(visit=pair.pop()), pair.pop())
        else:
            toy.box_watch(box, pair.pop(), pair.pop())
        assert (alive(), toy.box_fire(box, 1)) == (2, 13)
        toy.box_watch(box, None, None)
        assert toy.box_fire(box, 1) == -7
    assert alive() == 0


def test_a_callback_lives_for_ever_by_default(toy):
    pair, alive = tracked()
    toy.remember(pair.pop(), pair.pop())
    assert (alive(), toy.recall()) == (2, 13)


def boom(user, item, label):
    raise KeyError(item)


def test_an_exception_in_a_callback_is_raised_from_the_call(toy):
    with toy.box_new() as box:
        toy.box_watch(box, boom, None)
        with pytest.raises(KeyError, match="5"):
            toy.box_fire(box, 5)
    assert toy.last_answer() == -1
    with pytest.raises(OverflowError):
        toy.each(1, lambda *_: 2**40, None)


def test_a_call_inside_a_callback_does_not_take_its_exception(toy):
    with pytest.raises(KeyError, match="0"):
        toy.each(2, lambda user, item, label: toy.divide(8, 2)[0] if item else boom(user, item, label), None)
    assert toy.last_answer() == 4


def test_an_exception_on_a_foreign_thread_is_unraisable(toy, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda arguments: seen.append(arguments.exc_type))
    with toy.box_new() as box:
        toy.box_watch(box, boom, None)
        assert toy.box_fire_elsewhere(box, 5) == -1
    assert seen == [KeyError]


def test_memory_stays_flat_over_many_callbacks(toy):
    def churn(count):
        for _ in range(count):
            with toy.box_new() as box:
                toy.box_watch(box, lambda *_: 0, object())

    churn(100)
    tracemalloc.start()
    churn(3000)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 30_000


def test_a_missing_symbol_fails_only_when_called(toy):
    with pytest.raises(AttributeError, match="no symbol toy_not_in_the_library"):
        toy.not_in_the_library()


def test_the_back_ends_share_their_classes(project):
    api, native = (import_from(project / "python", f"toy.{name}") for name in ("_api", "native"))
    assert (native.Color, native.ToyError, native.Id) == (api.Color, api.ToyError, api.Id)
    assert inspect.isbuiltin(native.divide)
    assert native.each is api.each


def test_the_variable_picks_the_back_end(project):
    code = "import toy; print(toy.backend, toy.divide(7, 2))"
    assert python(project, code) == "native (3, 1)\n"
    assert python(project, code, TOY_BACKEND="ctypes") == "ctypes (3, 1)\n"


@pytest.mark.parametrize("cplus", [False, True], ids=["c", "c++"])
@pytest.mark.parametrize("module", ["c", "cy"])
def test_typed_cython_combines_flags_with_no_cast(project, tmp_path, module, cplus):
    source = f"""
        from toy.{module} cimport *
        cdef toy_mode mode = TOY_MODE_READ | TOY_MODE_TOP
        mode = mode | TOY_MODE_WRITE
        mode &= ~TOY_MODE_READ
        with nogil:
            mode = toy_mode_echo(mode)
        print(<unsigned int>mode)
    """
    header = write(
        tmp_path / "api.h",
        f'#ifdef __cplusplus\nextern "C" {{\n#endif\n#include "{project}/api.h"\n#ifdef __cplusplus\n}}\n#endif\n',
    )
    flags = [f"-I{header.parent}", project / "libtoy.so"] if module == "c" else []
    compile_cython(write(tmp_path / "user.pyx", source), project / "python", *flags, cplus=cplus)
    assert python(project, "import user", PYTHONPATH=tmp_path) == f"{2**31 + 2}\n"


def test_a_missing_library_raises_from_nogil_code(project, tmp_path):
    source = "from toy.cy cimport *\ndef call():\n    with nogil:\n        toy_double(NULL)\n"
    compile_cython(write(tmp_path / "user.pyx", source), project / "python")
    code = "import toy, user\ntry: user.call()\nexcept toy.LibraryNotFoundError as error: print(error)"
    assert "/nowhere.so" in python(project, code, PYTHONPATH=tmp_path, TOY_LIBRARY="/nowhere.so")


def test_types_accept_right_calls_and_reject_wrong_ones(project):
    source = """
        import ctypes
        import toy
        from toy import c

        quotient: int = toy.divide(1, 2)[0]
        mode: toy.Mode = toy.mode_echo(toy.Mode.READ | toy.Mode.WRITE)
        name: str = toy.name()
        toy.sum(2, [1, 2]), toy.blob(4, bytearray(4)), toy.id_last(toy.Id(version=1))
        with toy.box_new() as box:
            toy.box_watch(box, lambda user, item, label: item + 1, object())
        c.toy_divide(1, ctypes.c_int(2), ctypes.c_int(), ctypes.byref(ctypes.c_int()))
        version: int = c.toy_id().version
        toy.divide("1", 2)  # wrong
        toy.name(1)  # wrong
        toy.each(1, lambda: 0, None)  # wrong
        toy.no_such_function()  # wrong
        c.toy_divide(1, 2, ctypes.c_double(), None)  # wrong
        c.toy_length("text")  # wrong
    """
    path = write(project / "python" / "use.py", source)
    wrong = {number for number, line in enumerate(path.read_text().split("\n"), 1) if "# wrong" in line}
    errors = mypy(project / "python", "use.py")
    assert {(error.split(":")[0], int(error.split(":")[1])) for error in errors} == {("use.py", n) for n in wrong}, (
        errors
    )


def test_the_package_is_in_blacks_style_and_passes_its_check(project):
    assert_black_changes_nothing(project / "python" / "toy")
    (project / "python" / "use.py").unlink(missing_ok=True)
    assert succeed("check", project / "toy.toml", "--format", "json").json["findings"] == []
