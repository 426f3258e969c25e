"""One module per area. Each defines `CASES`, and `PEERS`: the distributions to report."""
