"""From the owner's own topic of orders to frames."""
