"""The frozen description of a C API that every reader yields."""
