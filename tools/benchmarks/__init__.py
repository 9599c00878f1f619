"""Side-by-side measurements. Run `python -m tools.benchmarks --help`."""
