"""From the owner's own topic of orders to frames, with each order counted once.

A record is decoded (`decoding`, `registry`), read as an order (`orders`, `paths`), gathered into a range (`lane`) and
sent (`sender`). `relay` takes those steps. `notes` is what it commits, and `resuming` says where it starts.
"""
