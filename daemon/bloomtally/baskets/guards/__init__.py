"""Signs that syntax or structure is about to be mined. A guard only refuses, and names the remedy."""
