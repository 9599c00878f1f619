"""The `tfio` command."""
