"""Every file of a generated Rust crate."""

from bindlock.emit.environment import render
from bindlock.emit.output import Output
from bindlock.emit.package import c_declarations
from bindlock.files import banner
from bindlock.ir.declarations import Skipped
from bindlock.lower.ctypes_module import prototypes_of
from bindlock.lower.planner import Interface
from bindlock.lower.rust_types import RustSpeller, lower_sys
from bindlock.lower.rust_wrappers import lower_lib
from bindlock.spec.model import Crate


def render_crate(crate: Crate, interface: Interface) -> tuple[Output, list[Skipped]]:
    api = c_declarations(interface.vocabulary.api)
    flags = [name for name, enum in interface.vocabulary.enums.items() if enum.is_flags]
    output, sys = Output(crate.out, banner(crate.name)), lower_sys(RustSpeller(api), flags)
    lib = lower_lib(interface, RustSpeller(api, "sys::"), prototypes_of(api))
    context: dict[str, object] = {"banner": output.banner, "crate": crate, "sys": sys, "lib": lib}
    for name in ("Cargo.toml", "src/sys.rs", "src/lib.rs"):
        output.files[name] = render(f"rust/{name.removeprefix('src/')}", context)
    return output, sys.skipped
