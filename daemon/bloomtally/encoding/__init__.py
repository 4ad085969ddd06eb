"""Keys, filters and labels: all that needs the owner's secret."""
