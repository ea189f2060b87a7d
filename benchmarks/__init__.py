"""Speed, growth and reliability of the solvers. Run `python -m benchmarks --help`."""
