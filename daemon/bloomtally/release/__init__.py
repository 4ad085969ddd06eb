"""What readers may see: steps, kept counts, rungs and audits. Only the runner does any I/O."""
