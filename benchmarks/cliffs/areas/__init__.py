"""One module for each area, whose `CELLS` the sweep runs."""
