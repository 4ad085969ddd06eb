import os

LONG = bool(os.environ.get("BLOOMTALLY_LONG"))
"""Set by `make faults`. Without it, fault tests run in a short form."""
