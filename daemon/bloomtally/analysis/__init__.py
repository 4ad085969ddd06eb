"""What comes after the mining: narrowing a saved result, comparing, explaining and recommending. No I/O."""
