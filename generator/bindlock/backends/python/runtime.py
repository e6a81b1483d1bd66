"""What the Python layers take from `templates/runtime/`. Each name is imported with an underscore in front.

Every package imports them all, so that what a new function needs changes no line but its own.
"""

_BITS = (8, 16, 32, 64)
_INTEGERS = (*(f"{family}{bits}" for family in ("int", "uint", "flags") for bits in _BITS), "long", "ulong")
_ITEMS = "BOOL CHAR WCHAR FLOAT32 FLOAT64 LONG_DOUBLE STREAM exotic handle_item opaque_pointer pointer_to"
_NAMES = {
    "_aggregates": "array_item record_item",
    "_callbacks": (
        "Callback CallbackType callbacks_in function_pointer pending raise_pending received_items user_data user_object"
    ),
    "_calls": "by_address member_of slot",
    "_counts": "buffer_for count_of items_in same_count start_of",
    "_enums": "Enum StatusError detail_of member",
    "_handle_arguments": "handle required_handle",
    "_handles": "Handle UNUSED begin_free borrowed counted discarding end_free keep kept_by refused shelf_of use",
    "_items": f"{_ITEMS} {' '.join(_INTEGERS).upper()} UnknownDataType as_bytes as_list by_data_type chunks new_array",
    "_loans": "CallbackCall Cell first_given lease_on owned_by",
    "_members": "count_field read_field",
    "_memory": "ADDRESSES CudaStream Items Pointer is_address on_host opaque readable readable_buffer stream writable",
    "_numbers": f"{' '.join(_INTEGERS)} WideNumber length real single wide",
    "_owned": "keep_in shelves_in",
    "_readings": "Owed bytes_at c_free copy_at list_at nothing taken view_at wide_text_at",
    "_records": "Record Records StructType UnionType add_member as_record bits field record",
    "_releases": "Keeping",
    "_short": "lend_readable lend_readable_buffer lend_writable",
    "_special": "ask special text_member text_of text_of_code with_errno",
    "_strings": "Text optional_string string text text_in",
}
RUNTIME = {module: sorted(names.split()) for module, names in _NAMES.items()}
RUNTIME_NAMES = frozenset(f"_{name}" for names in RUNTIME.values() for name in names)
