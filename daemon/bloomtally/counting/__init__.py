"""Bit slices, kernels and support counters. No I/O."""
