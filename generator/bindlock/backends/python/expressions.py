"""Python expressions for checks, types and results. The ctypes layer and the compiled one share them."""

from functools import cache

from bindlock.backends.ctypes.names import CtypesNames
from bindlock.ir.names import TypeName
from bindlock.ir.types import VOID, Array, Named, Pointer, Scalar, Type
from bindlock.languages.ctypes import CtypesSpeller
from bindlock.languages.names import unused
from bindlock.plan import roles
from bindlock.plan.calls import Interface, Plan
from bindlock.plan.conventions import Ownership
from bindlock.plan.lengths import Length, Operand
from bindlock.plan.requests import Modifier
from bindlock.plan.values import STRINGS, Form, Value

# ctypes gives these as text.
CHARACTERS = {Scalar("char"): "_CHAR", Scalar("wchar_t"): "_WCHAR"}
_FLOAT_ITEMS = {"float": "_FLOAT32", "double": "_FLOAT64", "long double": "_LONG_DOUBLE"}


def memory_check(role: roles.Memory) -> str:
    if role.access is not roles.Access.READS:
        return "_writable"
    return "_readable_buffer" if Modifier.BUFFER in role.modifiers else "_readable"


def unless_exempt(role: roles.Memory, count: str) -> str:
    exempt = [f"{role.name} is None"] if Modifier.OPTIONAL in role.modifiers else []
    if role.length and role.length.asks_a_function:
        exempt.append(f"_is_address({role.name})")  # There is nothing to check, so C is not asked.
    return f"0 if {' or '.join(exempt)} else {count}" if exempt else count


class Expressions:
    def __init__(self, interface: Interface, names: CtypesNames) -> None:
        self.interface, self.classes = interface, interface.classes
        self.readings = interface.parameters.readings
        self.names, self.types = names, names.api.types
        self.speller = CtypesSpeller(self.types, self._plain_record, "_ct.")
        taken: set[str] = set()
        self.callback_names = {name: unused(name.replace(".", "_"), taken) for name in interface.callbacks}
        self.item = cache(self._item)
        self.number_check = cache(self._number_check)

    # The compiled layer overrides these three.

    def defined(self, name: str) -> str:
        """Something that `_api.py` defines."""
        return name

    def constant(self, expression: str) -> str:
        """An expression whose value never changes."""
        return expression

    def operand(self, name: str) -> str:
        """An integer parameter, for arithmetic that must not overflow."""
        return name

    def function(self, wanted: Plan, within: Plan) -> str:
        if wanted.slot:
            return f"self.{wanted.name}"
        is_hidden = any(role.name == wanted.name for role in within.arguments)
        return self.defined(f'_names["{wanted.name}"]' if is_hidden else wanted.name)

    def by_address(self, c_name: str) -> str:
        """A C function that takes and gives every pointer as an address."""
        return f"{self.defined('_lib')}.{self.names.of[c_name]}"

    def callback(self, c_name: str) -> str:
        return self.defined(f"_callback_{self.callback_names[c_name]}")

    def is_address(self, type: Type) -> bool:
        resolved = self.types.resolve(type)
        return isinstance(resolved, Pointer) or resolved == Scalar("va_list")

    def ctype(self, type: Type) -> str:
        """The ctypes type that holds a value, with every pointer an address and every character a number."""
        resolved = self.types.resolve(type)
        if self.is_address(resolved):
            return "_ct.c_void_p"
        if resolved == Scalar("char"):
            return "_ct.c_byte"
        if resolved == Scalar("wchar_t"):
            return "_WideNumber"
        return self.speller.spell(resolved)

    def _plain_record(self, name: TypeName) -> str | None:
        """Its class in `pkg.c`. In a class's body, Python would change a name that starts with two underscores."""
        if not name.is_record:
            return None
        spelling = self.names.of[name]
        return f'_c.__dict__["{spelling}"]' if spelling.startswith("__") else f"_c.{spelling}"

    def _number_check(self, value: Value) -> str | None:
        """The function that checks a number, if it needs checking."""
        scalar, info = self.types.scalar(value.type), self.types.info(value.type)
        if scalar is None or info is None or info.kind == "bool":
            return None
        if info.kind == "float":
            return "_single" if scalar.name == "float" else "_real"
        if scalar.name in ("long", "unsigned long"):
            return "_long" if info.signed else "_ulong"
        if scalar.name == "wchar_t":
            return "_wide"
        # `char` is signed on some targets and not on others. `ctype` has it signed.
        if not (info.signed or scalar.name == "char"):
            return f"_uint{info.size * 8}"
        return f"_flags{info.size * 8}" if value.is_flags else f"_int{info.size * 8}"

    def _item(self, type: Type, is_member: bool = False) -> str:
        """The runtime's `Item` for a type that lies in an array or a record."""
        value, resolved = self.classes.value_of(type), self.types.resolve(type)
        if isinstance(resolved, Array):
            return f"_array_item({self.item(resolved.element, is_member)}, {resolved.length or 0})"
        if value.form is Form.RECORD:
            return f"_record_item({self.ctype(type)})"
        if isinstance(resolved, Pointer):
            return self._pointer_item(type, is_member)
        if value.form is Form.HANDLE:
            return f"_handle_item({self.defined(value.class_name)}, {self._number_item(value)})"
        return self._number_item(value)

    def _number_item(self, value: Value) -> str:
        scalar, info = self.types.scalar(value.type), self.types.info(value.type)
        assert scalar and info
        if value.form in (Form.EXOTIC, Form.ADDRESS):
            kind = {"float": "f", "complex": "c"}.get(info.kind, "V")
            return f'_exotic("{kind}", {info.size}, {info.align})'
        if info.kind == "float":
            return _FLOAT_ITEMS[scalar.name]
        return CHARACTERS.get(scalar) or (self.number_check(value) or "_bool").upper()

    def _pointer_item(self, type: Type, is_member: bool) -> str:
        """It takes what an argument of its type would."""
        role = self.interface.parameters.by_type("", type)
        if isinstance(role, roles.Handle):
            return f"_handle_item({self.defined(role.value.class_name)})"
        if isinstance(role, roles.Stream):
            return "_STREAM"
        if isinstance(role, roles.Opaque):
            return f"_opaque_pointer({self.opaque_record(type)})"
        pointee = self.types.pointee(type) or VOID
        item = self.item(pointee) if self.classes.item_of(pointee) else None
        is_written = not self.types.is_const(pointee)
        return f"_pointer_to({item}, {is_written}, True)" if is_member else f"_pointer_to({item}, {is_written})"

    def opaque_record(self, type: Type) -> str:
        record = self.types.record(self.types.pointee(type) or VOID)
        return self.ctype(Named(record.name)) if record else "None"

    def length(self, length: Length, within: Plan | None = None) -> str:
        """`within` is the function, for a length that asks another."""
        if length.parameter or not length.operands:
            return str(length)
        terms = [self._term(operand, within) for operand in length.operands]
        total = length.formula.format(*terms)
        counts = length.counts
        return f"_length({total}, {', '.join(counts)})" if counts else total

    def _term(self, operand: Operand, within: Plan | None) -> str:
        if operand.function is None:
            return self.operand(operand.parameter)
        assert within
        return f"{self.function(self.interface.named(operand.function, ''), within)}({', '.join(operand.parameters)})"

    def memory(self, role: roles.Memory, within: Plan | None, prefix: str = "") -> str:
        """The call that checks some memory, and gives its address. `prefix` picks another family of checks."""
        name = role.name
        item = self.items_of(role)
        count = self.length(role.length, within) if role.length else "0"
        given = self.as_record(name, role.item) if role.item and role.is_one_that_c_reads else name
        if Modifier.HOST in role.modifiers:
            given = f'_on_host({given}, "{name}")'
        return f'{prefix}{memory_check(role)}({given}, "{name}", {item}, {unless_exempt(role, count)})'

    def items_of(self, role: roles.Memory) -> str:
        if role.data_type:
            items, given = self.defined(f"_items_of_{role.data_type.enum_class}"), role.data_type.parameter
            return f"{items}.get({given}) or _UnknownDataType({given})"
        return self.constant(self.item(role.item.type)) if role.item else "None"

    def as_record(self, name: str, record: Value) -> str:
        """A record that stands for one member may be given as that member's value."""
        return f"_as_record({name}, {self.defined(record.class_name)})" if self.readings.stands_for(record) else name

    def handle(self, role: roles.Handle | roles.HandlePointer) -> str:
        kind = self.defined(role.value.class_name)
        if isinstance(role, roles.Handle) and role.is_required:
            return f'_required_handle({role.name}, "{role.name}", {kind})'
        return f'_handle({role.name}, "{role.name}", {kind}, {self.number_check(role.value)})'

    def python_value(self, value: Value, raw: str) -> str:
        """What the caller gets for a number or an address. A handle is left to `made_handle`."""
        if value.form is Form.ENUM:
            return f"_member({self.defined(value.class_name)}, {raw})"
        return f"_{value.form}({raw})" if value.form in STRINGS else raw

    def made_handle(self, plan: Plan, value: Value, raw: str) -> str:
        kind, ownership = self.defined(value.class_name), self.interface.ownership(plan, value)
        if ownership is Ownership.BORROWED:
            return f"_borrowed({kind}, {raw})"
        arguments = f"{raw}, {self.function(plan.free, plan)}" if plan.free else raw
        return f"_counted({kind}, {arguments})" if ownership is Ownership.COUNTED else f"{kind}({arguments})"
