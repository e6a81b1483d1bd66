"""Lengths, ownership, records, variants, errors and releases, as a spec gives them, on both back ends."""

import array
import copy
import ctypes
import errno
import gc
import inspect
import os
import pickle
import re
import shutil
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from layer_builds import SOURCES, built
from support import (
    assert_black_changes_nothing,
    bindlock,
    import_from,
    mypy,
    run,
    succeed,
    unique_name,
    write,
)

pytestmark = pytest.mark.xdist_group("shapes")
SHAPES = SOURCES["box"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = built("box", tmp_path_factory.getbasetemp())
    import_from(folder / "python", "box").load(folder / "libbox.so")
    return folder


@pytest.fixture(params=["_api", "native"])
def box(request, project):
    """The library counts its allocations, and each test must leave none."""
    layer = import_from(project / "python", f"box.{request.param}")
    before = layer.live()
    yield layer
    gc.collect()
    assert layer.live() == before


class Callback:
    """Unlike a function in a test's body, one of these has no owner but the package."""

    def __init__(self, action=lambda *_: None):
        self.action = action

    def __call__(self, *arguments):
        return self.action(*arguments)


def test_a_count_is_taken_from_its_sequence(box):
    assert list(inspect.signature(box.sum).parameters) == ["values"]
    assert box.sum([1, 2, 3]) == box.sum(array.array("i", [6])) == box.sum(numpy.ones((2, 3), "i4")) == 6
    assert box.sum([]) == box.sum(None) == 0
    assert box.count_zeros(b"a\0b\0") == 402
    assert box.count_zeros("é") == 200
    assert box.pairs(["a", "bc"], ("d", b"e")) == 5


def test_no_count_is_taken_from_the_bytes_that_hold_an_address(box):
    class Pointer(ctypes.c_void_p):
        pass

    for address in (numpy.int64(4096), numpy.uintp(4096), Pointer(4096)):
        with pytest.raises(TypeError, match="a buffer or a sequence, which has a length"):
            box.count_zeros(address)
        with pytest.raises(TypeError, match="must be a buffer, which has a length"):
            box.twice(address)
    data = ctypes.create_string_buffer(b"12345678")
    buf = box.Buf(ptr=b"ab")
    buf.ptr = numpy.int64(ctypes.addressof(data))
    assert buf.ptr == b"12"


def test_a_ctypes_object_is_counted_by_its_size(box):
    class Parcel(ctypes.Structure):
        _fields_ = (("contents", ctypes.c_char * 3),)

    for _ in range(2):
        assert box.sum((ctypes.c_int32 * 3)(1, 2, 3)) == 6
        assert box.twice(Parcel(b"abc")) == box.twice(b"abc")


def test_a_wrong_item_is_told_from_a_wrong_sequence(box):
    with pytest.raises(TypeError, match="an item of values must be an integer, not str"):
        box.sum([1, "2"])
    with pytest.raises(TypeError, match="data must be a buffer, which has a length, not list"):
        box.twice([1, 2])


def test_a_count_that_would_be_wrong_is_refused(box):
    with pytest.raises(OverflowError, match="count"):
        box.sum([0] * 256)
    values = numpy.ones(6, "i4")
    for pointer in (4096, values.ctypes.data_as(ctypes.POINTER(ctypes.c_int32)), ctypes.c_void_p(values.ctypes.data)):
        with pytest.raises(TypeError, match="which has a length"):
            box.sum(pointer)
    with pytest.raises(TypeError, match="int32"):
        box.sum(numpy.ones(1, "i2"))
    with pytest.raises(TypeError, match="int32"):
        box.sum(numpy.ones(2, "i8"))
    with pytest.raises(ValueError, match="keys and values must be of one length"):
        box.pairs(["a"], ["b", "c"])
    with pytest.raises(TypeError):
        box.pairs("a", "b")


def test_outputs_are_sized_and_cut(box):
    assert box.twice(b"a\0") == b"a\0a\0"
    assert box.twice(b"") == b""
    assert box.cwd(16) == "/tmp"
    assert box.read(10) == b"a\0b"
    assert box.colours() == [box.Colour.BLUE, box.Colour.RED, box.Colour.BLUE]
    assert type(box.colours()[0]) is box.Colour
    assert [each.id[0] for each in box.ids()] == [1, 2]
    assert box.name(None, 40) == "n" * 40
    values = array.array("i", [0, 0, 0])
    assert (box.fill(values), values.tolist()) == (2, [7, 7, 0])


def test_an_output_is_never_cut_in_silence(box):
    with pytest.raises(box.Error, match="no room"):
        box.cwd(2)
    with pytest.raises(ValueError, match="needs room for 5 items, and had 4"):
        box.overstate(4)
    with pytest.raises(ValueError, match="negative"):
        box.open_all(-1)


def test_a_list_of_handles_is_owned(box):
    before = box.live()
    stores = box.open_all(2)
    assert [type(each) for each in stores] == [box.Store] * 2
    assert box.live() == before + 2
    for each in stores:
        each.close()


def test_a_borrowed_result_keeps_its_owner_alive(box):
    before = box.live()
    with box.open("a") as store:
        first, limits = box.first(store), box.limits_of(store)
        limits.limit = 5
        assert box.limit(store) == 5
        with pytest.raises(ValueError, match="in use"):
            box.close(store)
    assert store.closed
    assert (box.item_value(first), limits.limit, box.live()) == (41, 5, before + 1)
    first.close()
    assert box.item_value(first) == 41
    del first
    assert (limits.limit, box.live()) == (5, before + 1)
    del limits
    assert box.live() == before


@pytest.mark.parametrize("free", ["close", "function"])
def test_an_owner_is_freed_after_what_came_from_it(box, free):
    before = box.live()
    with box.open("a") as store:
        item = box.lookup(store)
    assert box.live() == before + 2
    item.close() if free == "close" else box.item_free(item)
    assert box.live() == before


@pytest.mark.parametrize("is_near", [True, False])
def test_the_owner_is_the_first_that_is_not_null(box, is_near):
    before = box.live()
    with box.open("a") as near, box.open("b") as far:
        item = box.lookup_in(near if is_near else None, far)
    assert box.live() == before + 2
    item.close()
    assert box.live() == before


def test_an_owner_that_is_open_at_exit_prints_nothing(project):
    code = """
import box, sys
box.load(sys.argv[1])
box.each_note(lambda *_: 0)
box._handles.item = box.lookup(box.open("a"))
"""
    assert run(sys.executable, "-c", code, project / "libbox.so", cwd=project / "python") == ""


def test_another_packages_handle_passes_only_for_the_same_record(box, project, tmp_path):
    name = unique_name()
    shutil.copytree(project / "python" / "box", tmp_path / name, ignore=shutil.ignore_patterns("native*", "cy*"))
    other = import_from(tmp_path, name)
    other.load(project / "libbox.so")
    with other.open("a") as store, other.job_new() as job:
        assert box.limit(store) == other.limit(store)
        for wrong in (lambda: box.limit(job), lambda: box.raise_limit(store), lambda: box.Buf(ptr=store)):
            with pytest.raises(TypeError, match=r"int\(handle\)"):
                wrong()
    for late in (box.limit, box.raise_limit, box.free):
        with pytest.raises(box.ClosedError):
            late(store)


def test_a_free_function_can_refuse(box):
    store = box.open("a")
    box.lock(store, 1)
    for free in (store.close, lambda: box.close(store), lambda: box.close(int(store))):
        with pytest.raises(box.Error) as caught:
            free()
        assert (caught.value.status, store.closed) == (box.Code.BUSY, False)
    box.lock(store, 0)
    box.close(int(store))
    assert store.closed


def test_a_free_function_can_take_a_pointer_to_its_handle(box):
    with box.job_new() as job:
        assert job
    other = box.job_new()
    box.job_destroy(other)
    for each in (job, other):
        with pytest.raises(box.ClosedError):
            box.job_destroy(each)


def test_typedefs_of_void_are_handles_of_their_own(box):
    with box.new(0) as made:
        assert type(made) is box.Box
    with pytest.raises(TypeError, match="must be Box"):
        box.state(box.bag())


def test_what_the_caller_must_free_is_copied_and_freed(box):
    assert (box.quote("a"), box.quote(None), box.strdup("b")) == ("a", None, "b")
    assert box.describe(0) == "described"
    assert box.primes() == [2, 3, 5]
    assert box.words() == ["one", "two"]
    assert (box.person_new("Bo").name, box.person_get().name) == (b"Bo", b"Got")
    assert (box.buf_get(0), box.names_get()) == (b"a\0b", ["a", "bc"])
    for fails in (box.describe, box.buf_get):
        with pytest.raises(box.Error):
            fails(1)


def test_a_copy_cant_be_given_to_the_function_that_frees_the_original(box):
    person = box.person_new("Bo")
    for free in (box.person_free, box.person_dispose):
        with pytest.raises(TypeError):
            free(person)


def test_a_record_by_pointer_is_a_copy(box):
    with box.open("a") as store:
        first = box.first(store)
        found, data = box.item_id(first), box.item_data(first)
        del first
    assert (type(found), bytes(found), data) == (box.Id, b"\1\0\2\3", b"\1\0\2\3")
    assert (box.maybe_id(0), box.maybe_id(1).id[0]) == (None, 5)
    with pytest.raises(ValueError, match="null"):
        box.no_id()


def test_a_view_of_const_cant_be_written(box):
    defaults = box.defaults()
    with pytest.raises(TypeError, match="const"):
        defaults.limit = 1
    with pytest.raises(TypeError, match="read-only"):
        box.raise_limit(defaults)
    own = copy.copy(defaults)
    box.raise_limit(own)
    assert (defaults.limit, own.limit) == (8, 9)


def test_a_record_can_stand_for_its_buffer(box):
    assert box.names_length(["ab", "c"]) == box.names_length(box.Names(strings=["abc"])) == 3
    assert box.names_length([]) == box.names_length(None) == 0
    assert box.filter_length(box.Filter(paths=["abcd"])) == 4
    assert box.write([b"\1b", box.Buf(ptr=b"\2")]) == 6
    with pytest.raises((TypeError, ValueError)):
        box.write(b"x" * 16)
    buf = box.Buf(ptr=b"a\0b")
    assert (buf.ptr, buf.size) == (b"a\0b", 3)
    assert box.Buf(size=1, ptr=b"abc").ptr == box.Buf(ptr=b"abc", size=1).ptr == b"a"
    with pytest.raises(ValueError, match="room"):
        buf.size = 100


@pytest.mark.parametrize(
    "data",
    [
        memoryview(b"abc"),
        numpy.frombuffer(b"abc", "u1"),
        ctypes.create_string_buffer(b"abc", 3),
        array.array("B", b"abc"),
    ],
)
def test_any_buffer_of_bytes_stands_for_its_record(box, data):
    assert box.buf_size(data) == box.buf_size([box.Buf(ptr=b"abc")]) == 3


def test_a_count_cant_outgrow_what_c_pointed_to(box):
    buf = box.Buf()
    box.buf_point(buf)
    with pytest.raises(ValueError, match="C gave ptr 4 items"):
        buf.size = 5
    buf.size = 2
    assert buf.ptr == b"ab"
    data = ctypes.create_string_buffer(b"12345678")
    buf.ptr = ctypes.addressof(data)
    buf.size = 8
    assert buf.ptr == b"12345678"


def test_a_record_is_checked_through_a_ctypes_pointer(box):
    buf = box.Buf(ptr=b"abc")
    contents = ctypes.pointer(buf).contents
    with pytest.raises(ValueError, match="room"):
        contents.size = 100
    contents.ptr = bytearray(b"abcdef")
    with pytest.raises(ValueError, match="room for 6"):
        buf.size = 7


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_view_has_its_own_text(box, copier):
    kept = []
    box.lend_note(lambda note: kept.extend([copier(note), copier(note.author)]))
    note, author = kept
    assert (note.content, note.author.name, author.name) == (b"a\0b", b"Ann", b"Ann")


def test_a_callback_gets_copies_and_views(box):
    kept = []

    def callback(note, limits, item, values):
        limits.limit += 10
        kept.extend([note, limits, item, values, box.item_value(item), copy.copy(limits)])

    assert box.each_note(callback) == 11
    note, limits, item, values, value, copied = kept
    assert (note.author.name, note.content, note.parent.id[0]) == (b"Ann", b"a\0b", 6)
    assert (values, value, copied.limit) == ([4, 5], 43, 11)
    late = (lambda: limits.limit, lambda: bytes(limits), lambda: box.raise_limit(limits), lambda: box.item_value(item))
    for use in late:
        with pytest.raises(box.ClosedError):
            use()
    assert "returned" in repr(limits)


def test_a_callback_fills_a_buffer(box):
    def fill(buffer):
        buffer[:2] = b"\5\6"
        return 2

    assert box.upload(fill) == 207
    with pytest.raises(BufferError):
        box.upload(lambda buffer: buffer.extend(b"more"))


def test_a_handle_that_c_keeps_is_freed_with_its_keeper(box):
    before = box.live()
    with box.new(0) as made:
        with box.job_new() as job:
            box.attach(made, job)
        assert box.live() == before + 2
    assert box.live() == before


def test_variants_pass_their_arguments_as_c_does(box):
    with box.new(0) as made:
        box.set_name(made, "name")
        assert box.state(made) == "name"
        box.set_size(made, -(2**40))
        assert box.state(made) == str(-(2**40))
        box.set_huge(made)
        assert box.state(made) == "-5000000000"
        box.set_small(made, -3, 0.1)
        assert box.state(made) == "-3 0.100000001"
        assert box.read_option(made) == -5
        with pytest.raises(OverflowError):
            box.set_small(made, 128, 0)
    assert box.join_two("a") == "a, 7"
    assert box.bind(9) == 9


def test_each_kind_of_status_has_its_exception(box):
    with pytest.raises(box.NetError, match="the net is down") as caught:
        box.connect(1)
    assert isinstance(caught.value, box.Error)
    assert caught.value.status is box.NetCode.DOWN
    with pytest.raises(box.NullError, match="box_new: the result is null"):
        box.new(1)
    with pytest.raises(box.SystemFailure, match=os.strerror(errno.ENOENT)) as caught:
        box.sys_open("")
    assert caught.value.errno == pickle.loads(pickle.dumps(caught.value)).errno == errno.ENOENT
    assert box.sys_open("a") == 3


def test_a_message_is_a_member_of_a_record(box):
    with pytest.raises(box.Error, match="box_fail: it broke: BROKEN"):
        box.fail(-1)
    with pytest.raises(box.Error) as caught:
        box.fail(box.Code.BUSY)
    assert caught.value.message is None


def test_a_message_is_one_of_the_calls_own_outputs(box):
    with box.parse("a") as made:
        assert type(made) is box.Box
    with pytest.raises(box.NullError, match="bad text"):
        box.parse("")
    assert box.exec(0) == 0
    with pytest.raises(box.Error, match="no such table"):
        box.exec(1)
    with pytest.raises(box.Error, match=r"box_exec: BROKEN"):
        box.exec(2)


def test_a_message_comes_by_way_of_a_code(box):
    with pytest.raises(box.DialError, match="the net is down"):
        box.dial(None)


def test_the_library_tells_a_failure_and_sizes_an_output_by_its_input(box):
    assert box.pack(b"\4\0") == b"ppp"
    with pytest.raises(box.PackError, match="too short"):
        box.pack(b"\4")


def test_wide_text_and_a_handle_that_may_be_null(box):
    assert (box.wide_name(), box.find(0)) == ("wide", None)
    box.find(1).close()


def test_a_consumed_handle_is_not_freed_again(box):
    with box.job_new() as job:
        box.adopt(job)
        assert job.closed
    with pytest.raises(box.ClosedError):
        box.adopt(job)


def test_a_callback_gives_pointers_and_numbers(box):
    chunks, cells = [3, 2], []

    def feed(data, size):
        cells.append(data)
        if chunks:
            size.value = chunks.pop()
            data.value = bytearray([size.value] * size.value)
        return len(cells) < 3

    assert box.feed(feed) == 13
    with pytest.raises(box.ClosedError):
        cells[0].value = b""
    with pytest.raises(OverflowError, match="size"):
        box.feed(lambda data, size: setattr(size, "value", 2**31))


def test_a_negative_status_may_be_no_failure(box):
    assert box.fail(-31) == -31
    assert (box.next(0), box.next(1)) == (3, None)
    assert box.get(1) == 4
    with pytest.raises(box.Error):
        box.get(-31)  # The caller would have no way to tell that there was no value.


def test_a_callback_is_released_when_replaced(box):
    with box.new(0) as made:
        first, second = Callback(lambda value: value + 1), Callback(lambda value: value + 2)
        watched = weakref.ref(first), weakref.ref(second)
        box.set_hook(made, first)
        del first
        assert box.run_hook(made) == 21
        box.set_hook(made, second)
        del second
        assert (watched[0](), box.run_hook(made)) == (None, 22)
    assert watched[1]() is None


def test_a_callback_lives_with_the_callers_record(box):
    timer, seen = box.Timer(), []
    callback = Callback(seen.append)
    watched = weakref.ref(callback)
    box.timer_start(timer, callback, 0)
    del callback
    with pytest.raises(box.Error):
        box.timer_start(timer, Callback(), 1)
    box.timer_fire(timer)
    assert seen.pop() is timer
    del timer
    gc.collect()
    assert watched() is None


def test_a_callback_can_replace_itself_while_it_runs(box):
    def again(timer):
        for _ in range(600):
            box.timer_start(timer, Callback(again), 0)
        gc.collect()

    timer = box.Timer()
    box.timer_start(timer, Callback(again), 0)
    for _ in range(3):
        box.timer_fire(timer)
    assert timer.ticks == 3


def test_threads_can_replace_callbacks_and_close_owners(box):
    def work(number):
        for _ in range(100):
            box.set_hook(made, lambda value: value + 1)
            with box.open("a") as store:
                first = box.first(store)
            shared.append(first)
            assert box.item_value(shared.pop()) == 41

    shared = []
    with box.new(0) as made, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        assert box.run_hook(made) == 21


def test_restarting_a_timer_takes_no_more_memory(box):
    timer = box.Timer()

    def restart(times):
        for _ in range(times):
            box.timer_start(timer, Callback(), 0)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        settled = restart(100)
        assert restart(2000) - settled < 20_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("fails", [0, 1])
def test_a_callback_is_released_after_its_one_call(box, fails):
    seen = []
    callback = Callback(seen.append)
    watched = weakref.ref(callback)
    try:
        box.queue("".join(["te", "xt"]), callback, fails)
    except box.Error:
        assert fails
    del callback
    gc.collect()
    if not fails:
        assert watched() is not None
        box.drain()
        assert seen == ["text"]
    assert watched() is None


MISTAKES = [
    "box.item_value(store)",
    "box.item_value(5)",
    "box.paint(box.Form.ROUND, box.Form.ROUND)",
    "box.paint(0, box.Form.ROUND)",
    "box.raise_limit(box.Id())",
    "box.timer_start(box.Timer(), takes_limits, 0)",
    "box.pairs([1], ['a'])",
    "box.next(0) + 1",
]


def test_strict_types_catch_ordinary_mistakes(project):
    right = """\
        import box
        def takes_limits(limits: box.Limits) -> None: ...
        store = box.open("a")
        box.paint(box.Colour.RED, box.Form.ROUND)
        size: int = box.names_length(["a"]) + box.write([b"a"]) + box.item_value(box.first(store))
        names: list[str] = box.names_get()
        box.raise_limit(box.limits_of(store))
        box.filter_length(box.Filter(paths=names))
        box.each_note(lambda note, limits, item, values: len(note.content) + limits.limit)
        """
    path = write(project / "python" / "use.py", right)
    start = len(path.read_text().splitlines()) + 1
    path.write_text(path.read_text() + "\n".join(MISTAKES) + "\n")
    lines = {int(error.split(":")[1]) if error.startswith("use.py") else error for error in mypy(path.parent, "use.py")}
    assert lines == set(range(start, start + len(MISTAKES)))


def test_the_output_is_formatted_checks_and_compiles_as_rust(project):
    assert_black_changes_nothing(project / "python" / "box")
    succeed("check", project / "box.toml")
    if shutil.which("cargo"):
        run("cargo", "check", "--offline", cwd=project / "rust", env={"RUSTFLAGS": "-D warnings"})


RULE = "[[function]]\nmatch = "
STATUS = '[[status]]\nexception = "Other"\nfunctions = '
FAULTS = [
    (RULE + '"box_live"\nfree = "box_free"', "`free` has no effect", "function"),
    (RULE + '"box_live"\nkeep = "call"', "`keep` has no effect", "function"),
    (RULE + '"box_live"\nrelease = "replaced"', "`release` has no effect", "function"),
    (RULE + '"box_live"\nownership = "borrowed"', "`ownership` has no effect", "function"),
    (RULE + '"box_live"\nfree_on_failure = false', "`free_on_failure` has no effect", "function"),
    (RULE + '"box_drain"\nnone = 1', "`none` has no effect", "function"),
    (RULE + '"box_open"\nowner = "out"', "`owner` has no effect", "function"),
    (RULE + '"box_words"\nresult = "address"', "later rules override it", "function"),
    ('[[callback]]\nmatch = "box_done_cb"\nfailure = 1', "`failure` has no effect", "callback"),
    ('[[callback]]\nmatch = "box_timer_cb"\nparams.timer = "out"', "no effect on a callback", "callback"),
    (RULE + '"box_lock"\nparams.is_locked = "len(store)"', "no memory or string", "memory"),
    (RULE + '"box_sum"\nparams.values = "in[3]"', "another length", "memory"),
    (
        RULE + '"box_twice"\nparams = { out = "bytes[out_length]", out_length = "len(out)" }',
        "not known in time",
        "memory",
    ),
    (RULE + '"box_name"\nparams.name = "str[box_name_size(which)]"', "must take only which", "memory"),
    (RULE + '"box_count_colours"\nparams.count = "asked"', "length of no", "memory"),
    (RULE + '"box_describe"\nparams.text = "bytes[4]"', "write `out bytes[4]`", "function"),
    (RULE + '"box_raise_limit"\nparams.limits = "view"', "write `out view`", "function"),
    (RULE + '"box_lock"\nparams.is_locked = "= 1e99"', "can't hold", "function"),
    (RULE + '"box_bag"\nresult = "copy"', "doesn't point to a record", "pointers-that-c-gives"),
    (RULE + '"box_state"\nfree = "box_person_free"', "must take only that pointer", "function"),
    (RULE + '"box_first"\nowner = ["store", "stoer"]', "no parameter is named stoer", "function"),
    (RULE + '"box_read"\nparams.data = "bytes[2]"', "could give a size that is larger", "memory"),
    (RULE + '"box_lock"\nparams.store = "= 1"', "can't hold 1", "function"),
    (RULE + '"box_words"\nresult = "string"', "doesn't point to characters", "pointers-that-c-gives"),
    (RULE + '"box_lock"\nkeeps = "is_locked"', "so it can't be kept", "lifetimes"),
    (RULE + '"box_get"\ndetail = "value"', "must be an output that is text", "function"),
    (RULE + '"box_quote"\nfree = "box_join"', "box_join is not bound, because it is variadic", "function"),
    (STATUS + '"box_bound"\nfails = "negative"', "unsigned, so none is negative", "status"),
    (STATUS + '"box_bound"\nfails = "negatve"', "negatve is not otherwise", "status"),
    (STATUS + '"box_live"\nenum = "box_code"\nmessage = "box_net_text"', "it takes a NetCode", "status"),
    (RULE + '"box_write"\nkeeps = "bufs"\nrelease = "called"', "one callback", "lifetimes"),
    ('[records.box_filter]\nvalue = "depth"', "`members` must say", "records"),
    ('[records.box_error]\nmembers.message = "str[nothing]"', "one integer member", "records"),
    ('[records.box_store]\npointer = "copy"', "it is a handle", "records"),
    ('[[status]]\nfunctions = "box_live"', "exception is missing", "status"),
]
BAD_VARIANTS = [
    ("box_set(box, BOX_OPT_NAM, long size)", "BOX_OPT_NAM is no constant"),
    ("box_set(box)", "declares 2 parameters"),
    ("box_set(box, option, lung size)", "no type that is bound is named lung"),
    ("box_set(box, option, box_id id)", "must be a number or a pointer"),
    ("box_set(box, option, size)", "no declaration"),
    ("box_sit(box)", "is named box_sit"),
    ("import os", "must be a call"),
]


def refusal(folder, spec):
    shutil.copy(SHAPES / "api.h", folder)
    result = bindlock("generate", write(folder / "box.toml", spec))
    assert result.status == 2, result.out
    return result.err


@pytest.mark.parametrize(("addition", "cause", "section"), FAULTS)
def test_a_wrong_or_idle_rule_is_refused(tmp_path, addition, cause, section):
    spec = (SHAPES / "box.toml").read_text()
    said = refusal(tmp_path, f"{spec}\n{addition}\n")
    assert cause in said
    assert f"docs/spec.md#{section}." in said
    if addition.startswith((RULE, "[[callback]]")) and "later rules" not in cause:
        assert int(re.search(r"box.toml:(\d+):", said)[1]) > spec.count("\n") + 1


@pytest.mark.parametrize(("call", "cause"), BAD_VARIANTS)
def test_a_wrong_variant_is_refused(tmp_path, call, cause):
    said = refusal(tmp_path, (SHAPES / "box.toml").read_text().replace("[variants]", f'[variants]\nbad = "{call}"'))
    assert cause in said
    assert "docs/spec.md#variants." in said
