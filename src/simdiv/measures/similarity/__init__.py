"""The measures of captions, a file each. The catalogue finds whatever is here."""
