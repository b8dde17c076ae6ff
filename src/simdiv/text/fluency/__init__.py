"""A rule-based check of English captions for the errors that captioning models make."""
