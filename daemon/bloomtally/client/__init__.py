"""The owner's and the reader's side."""
