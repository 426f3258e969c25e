"""The cliff sweep: every public call on inputs that are hostile but ordinary."""
