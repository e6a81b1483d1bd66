"""Headers and bindings in, IR out. No reader runs what it reads."""
