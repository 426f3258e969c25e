"""Benchmarks against the fastest peers. The method is in docs/benchmarks.md."""
