"""From per-item statistics to results: aggregation, intervals, paired tests, and the shape of a module."""
