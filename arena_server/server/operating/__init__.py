"""Keeping a server: reviewing games, backing up, and checking its health."""
