"""Neural encoders: loading, padding-free batching and caching. Importing their modules imports torch."""
