"""Who is how strong at which game."""
