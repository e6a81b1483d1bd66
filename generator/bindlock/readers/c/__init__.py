"""The C reader: headers in, the library's own declarations and the types they reach out."""
