"""Settings: the configuration file, and options that are declared once."""
