"""Deep, randomly seeded tests. Only `make soak` runs them."""
