"""The Rust reader, on tree-sitter. It needs no Rust toolchain."""
