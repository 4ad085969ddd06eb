"""Data sets that give a published result, found by editing baskets (`search`) and checked apart (`check`)."""
