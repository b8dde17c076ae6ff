"""The Hugging Face side: the evaluate adapter, loading by name, and export to Spaces."""
