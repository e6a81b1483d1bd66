from ._loader import Library

# Each package gets its own _library.py, from package/_library.py.j2.
library: Library
