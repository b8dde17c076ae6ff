"""The public datasets: where their original files are, and how they become Parquet."""
