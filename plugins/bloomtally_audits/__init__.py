"""The built-in audits, and the inverse mining that they rest on."""
