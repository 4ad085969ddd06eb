"""Keys, and what a key turns names into: filters, labels and tags."""
