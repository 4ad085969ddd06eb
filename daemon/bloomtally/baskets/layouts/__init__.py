"""Tables to baskets, in each layout."""
