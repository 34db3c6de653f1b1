"""V5 for a game that declares paths in `meta.visibility`, or declares nothing."""
