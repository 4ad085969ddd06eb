"""Arrays, and the plumbing of compiled kernels and their threads."""
