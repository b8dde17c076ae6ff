"""Neural encoders: loading, padding-free batching and caching. Most of these modules import torch."""
