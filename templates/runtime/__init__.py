"""Modules that are copied into every generated package. They need only Python 3.10's standard library."""
