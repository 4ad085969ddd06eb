"""What a cell means: a word, a number, a list, an id or a time."""
