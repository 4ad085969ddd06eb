"""What readers may see: rounding, blocks, the audit hook and its runner."""
