"""Jobs that use several measures at once: auditing a dataset, and comparing systems."""
