"""The test suite. It runs against an installed wheel and asserts only on public behaviour."""
