"""From per-item statistics to estimates: aggregation, intervals and paired tests."""
