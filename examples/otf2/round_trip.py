"""Write an OTF2 trace with Python flush callbacks, and read it back with Python event callbacks.

bindlock generate examples/otf2/otf2.toml && pip install examples/otf2/build
"""

import gc
import tempfile
from pathlib import Path

import otf2_bindings as otf2

LOCATION = 0


def write(folder: Path, regions: list[int]) -> list[str]:
    """Returns what the flush callbacks noted."""

    def before_flush(notes: list[str], file_type: int, location: int, caller: int, is_final: bool) -> int:
        notes.append("final flush" if is_final else "flush")
        return otf2.FlushType.FLUSH

    notes: list[str] = []
    mode, substrate, compression = otf2.FileMode.WRITE, otf2.FileSubstrate.POSIX, otf2.Compression.NONE
    with otf2.archive_open(folder, "trace", mode, 1 << 20, 1 << 22, substrate, compression) as archive:
        callbacks = otf2.FlushCallbacks(otf2_pre_flush=before_flush, otf2_post_flush=lambda *_: 0)
        otf2.archive_set_flush_callbacks(archive, callbacks, notes)
        del callbacks, before_flush
        gc.collect()
        otf2.archive_set_serial_collective_callbacks(archive)
        otf2.archive_open_evt_files(archive)
        writer = otf2.archive_get_evt_writer(archive, LOCATION)
        for time, region in enumerate(regions):
            otf2.evt_writer_enter(writer, None, time, region)
        otf2.archive_close_evt_writer(archive, writer)
        otf2.archive_close_evt_files(archive)
    return notes


def read(folder: Path) -> list[tuple[int, int]]:
    """Returns the time and the region of each event."""

    def on_enter(location: int, time: int, position: int, events: list[object], attributes: int, region: int) -> None:
        gc.collect()
        events.append((time, region))

    events: list[tuple[int, int]] = []
    with otf2.reader_open(folder / "trace.otf2") as reader:
        otf2.reader_set_serial_collective_callbacks(reader)
        otf2.reader_select_location(reader, LOCATION)
        otf2.reader_open_evt_files(reader)
        source = otf2.reader_get_evt_reader(reader, LOCATION)
        with otf2.evt_reader_callbacks_new() as callbacks:
            otf2.evt_reader_callbacks_set_enter_callback(callbacks, on_enter)
            otf2.reader_register_evt_callbacks(reader, source, callbacks, events)
        del on_enter
        gc.collect()
        otf2.reader_read_all_local_events(reader, source)
    return events


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(write(Path(scratch, "trace"), [7, 8, 9]))
        print(read(Path(scratch, "trace")))
