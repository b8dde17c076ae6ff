"""One file for each family of formats. Each gives `Columns`, and knows nothing of what they mean."""
