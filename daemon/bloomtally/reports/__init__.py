"""Results as tables, files and a page."""
