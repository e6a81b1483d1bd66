"""OUTPUT LIBRARY HEADER... FLAG...: bind headers with cffi's ABI mode, doing for it what its users do by hand.

cffi has no preprocessor and takes no GNU extension, so this preprocesses, keeps the library's own lines,
and drops attributes and inline functions.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from cffi import FFI

output, library, *rest = sys.argv[1:]
headers, flags = [each for each in rest if each[0] != "-"], [each for each in rest if each[0] == "-"]
source = "".join(f'#include "{header}"\n' for header in headers)
command = ["gcc", "-E", "-D__attribute__(x)=", *flags, "-"]
parts = re.split(r'(?m)^# \d+ "(.*)".*\n', subprocess.run(command, input=source, capture_output=True, text=True).stdout)
folder = os.path.dirname(headers[0])
own = [
    text
    for file, text in zip(parts[1::2], parts[2::2], strict=True)
    if file in headers or (folder != "/usr/include" and file.startswith(folder))
]
text = re.sub(r"(?m)^#.*|\bstatic const [^;]*;", "", "".join(own)).replace("va_list", "void *")

ffi = FFI()
ffi.cdef(text)
ffi.set_source("bound_ffi", None)
ffi.emit_python_code(str(Path(output).with_name("bound_ffi.py")))
Path(output).write_text(
    f"from bound_ffi import ffi\nlib = ffi.dlopen({library!r})\n__getattr__ = lambda name: getattr(lib, name)\n"
)
