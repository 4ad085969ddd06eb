"""Files and Python values to baskets."""
