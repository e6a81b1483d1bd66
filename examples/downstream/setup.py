"""With the two packages installed with their native back ends: pip install --no-build-isolation ."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

extension = Extension("probe", ["probe.pyx"], language=os.environ.get("PROBE_LANGUAGE", "c"))
setup(name="probe", version="0.0.0", ext_modules=cythonize([extension], build_dir="build"))
