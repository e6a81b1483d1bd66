"""The ctypes reader: a small evaluator that follows a Python binding without running it."""
