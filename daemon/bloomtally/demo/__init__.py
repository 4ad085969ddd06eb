"""The tour that `bloomtally demo` gives."""
