"""Questions to the C compiler and to the shared library."""
