"""One module a command: `add_arguments(parser)` and `run(arguments)`, which returns the exit status."""
