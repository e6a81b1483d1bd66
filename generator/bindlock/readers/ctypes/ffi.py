"""Stand-ins for ctypes itself, for NumPy's helpers to it, and for the runtime of generated packages."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from bindlock import limits
from bindlock.ir.api import NoLayout
from bindlock.ir.binding import BoundVariable
from bindlock.ir.declarations import Field, Record
from bindlock.ir.layout import lay_out
from bindlock.ir.types import CHAR, VOID, VOID_POINTER, Array, Named, Parameter, Pointer, Scalar, Signature, Type, const
from bindlock.readers.ctypes.builtins import builtins_named
from bindlock.readers.ctypes.foreign import Foreign
from bindlock.readers.ctypes.operators import run_time
from bindlock.readers.ctypes.values import Builtin, Class, CType, CValue, Function, Library, Module, Opaque, Value

if TYPE_CHECKING:
    from bindlock.readers.ctypes.evaluator import Evaluator

_INTEGERS = {"short": "short", "int": "int", "long": "long", "longlong": "long long"}
_SCALARS = {
    **{f"c_{name}": c_name for name, c_name in _INTEGERS.items()},
    **{f"c_u{name}": f"unsigned {c_name}" for name, c_name in _INTEGERS.items()},
    **{f"c_{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"c_{name}": name for name in ("char", "float", "double", "size_t", "ssize_t")},
    "c_bool": "_Bool",
    "c_byte": "signed char",
    "c_ubyte": "unsigned char",
    "c_wchar": "wchar_t",
    "c_longdouble": "long double",
    "c_time_t": "int64_t",
    "c_double_complex": "double _Complex",
}
_DTYPES = {
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": "float",
    "float64": "double",
    "double": "double",
    "intc": "int",
    "intp": "ssize_t",
    "uintp": "size_t",
}
STRING = Pointer(const(CHAR))


def ctypes_modules(evaluator: Evaluator) -> dict[str, Module]:
    objects, declarations = evaluator.objects, evaluator.declarations
    type_of = declarations.type_of

    def open_library(name: Value = None, *_: Value, **__: Value) -> Library:
        return Library(name if isinstance(name, str) else evaluator.binding.own_name("library"))

    def pointer_to(value: Value) -> Value:
        return objects.derived(Pointer(type_of(value)))

    def prototype(restype: Value, *argtypes: Value, **_: Value) -> Value:
        parts = [type_of(restype), *(declarations.argument(each).type for each in argtypes)]
        # Prototypes of prototypes can double in size at each step.
        size = 1 + sum(sizes.get(id(_innermost(evaluator.binding.types.resolve(part))), (None, 1))[1] for part in parts)
        if size > 10 * limits.NESTING:
            return Opaque("a type goes past the nesting limit")
        signature = Signature(parts[0], tuple(Parameter(None, part) for part in parts[1:]))
        sizes[id(signature)] = signature, size
        return CType(Pointer(signature))

    def measure(value: Value, index: int) -> Value:
        type = value.type if isinstance(value, CValue) else type_of(value)
        try:
            declarations.complete(type)
            return evaluator.binding.types.layout(type)[index]
        except NoLayout as error:
            return Opaque(str(error))

    def cast(value: Value, to: Value) -> Value:
        if isinstance(value, Foreign) and evaluator.binding.types.callback(type_of(to)):
            return objects.call(to, [(value.symbol, Library(value.library))], {})
        return CValue(type_of(to), value if isinstance(value, int) else None)

    def array_pointer(dtype: Value = None, *_: Value, **__: Value) -> Value:
        name = _DTYPES.get(dtype) if isinstance(dtype, str) else None
        return CType(Pointer(Scalar(name) if name else type_of(dtype)))

    def library_of(path: str) -> Opaque:
        loader = Opaque(f"ctypes.{path} is only known at run time", None, path)
        loader.attributes["LoadLibrary"] = Builtin("LoadLibrary", open_library)
        return loader

    sizes: dict[int, tuple[Signature, int]] = {}
    names: dict[str, Value] = {
        **{name: CType(Scalar(c_name)) for name, c_name in _SCALARS.items()},
        **dict.fromkeys(("c_void_p", "c_voidp"), CType(VOID_POINTER)),
        "py_object": CType(declarations.opaque_pointee("py_object")),
        "c_char_p": CType(STRING),
        "c_wchar_p": CType(Pointer(const(Scalar("wchar_t")))),
        **{
            f"{order}{kind}": Builtin(kind)
            for kind in ("Structure", "Union")
            for order in ("", "LittleEndian", "BigEndian")
        },
        **{name: Builtin(name) for name in ("Array", "_Pointer")},
        **dict.fromkeys(("CDLL", "PyDLL", "WinDLL", "OleDLL"), Builtin("CDLL", open_library)),
        **{name: library_of(name) for name in ("cdll", "pydll", "windll", "oledll")},
        "pythonapi": Library("pythonapi"),
    }
    names |= builtins_named(
        {
            "POINTER": pointer_to,
            "ARRAY": objects.multiply,
            **dict.fromkeys(("CFUNCTYPE", "PYFUNCTYPE", "WINFUNCTYPE"), prototype),
            "sizeof": lambda value: measure(value, 0),
            "alignment": lambda value: measure(value, 1),
            "cast": cast,
            **dict.fromkeys(
                ("byref", "pointer"),
                lambda value, *_: CValue(Pointer(value.type)) if isinstance(value, CValue) else run_time(),
            ),
        }
    )
    helpers = builtins_named({"ndpointer": array_pointer, "load_library": open_library})
    return {
        "ctypes": Module("ctypes", names=names),
        "numpy": Module("numpy", names={name: CType(Scalar(c_name)) for name, c_name in _DTYPES.items()}),
        "numpy.ctypeslib": Module("numpy.ctypeslib", names=helpers),
    }


def _innermost(type: Type) -> Type:
    while isinstance(type, Pointer | Array):
        type = type.pointee if isinstance(type, Pointer) else type.element
    return type


def generated_runtime(evaluator: Evaluator) -> dict[str, Value]:
    """What `c.py` imports from `_ffi.py`."""
    objects, declarations, binding = evaluator.objects, evaluator.declarations, evaluator.binding
    library = Library("generated")

    def function(restype: Value, *argtypes: Value, symbol: Value = None, **_: Value) -> Value:
        def declare(stub: Function) -> Foreign:
            evaluator.has_run.add(stub.node)
            foreign = objects.foreign(library, symbol or objects.get(stub, "__name__"))
            objects.set(foreign, "argtypes", argtypes)
            objects.set(foreign, "restype", restype)
            return foreign

        return Builtin("declare", declare)

    def variable(name: str, type: Value, symbol: str | None = None) -> None:
        held = VOID if isinstance(type, Builtin) else declarations.type_of(type)
        if isinstance(symbol or name, str):
            binding.variables.append(BoundVariable(symbol or name, held, evaluator.location, library.name))

    def member(name: str, type: Value, offset: int, bit: int = 0, width: int | None = None) -> Value:
        if not (isinstance(name, str) and all(isinstance(each, int) for each in (offset, bit, width or 0))):
            return run_time()
        return Field(name, declarations.type_of(type), offset, width, bit, location=evaluator.location)

    def place(cls: Class, storage: list[Value], members: list[Value], align: int = 0) -> None:
        if isinstance(cls.ctype, Named) and all(isinstance(each, Field) for each in members):
            parts = tuple(Field(None, declarations.type_of(part)) for part in storage)
            with suppress(NoLayout):
                record = lay_out(Record(cls.ctype.name, parts, aligned=align, location=cls.location), binding.types)
                declarations.placed[record.name] = replace(record, fields=tuple(members))

    variables = Builtin("Variables", attributes=builtins_named({"declare": variable}))
    return builtins_named({"function": function, "Variables": lambda _: variables, "member": member, "lay_out": place})
