"""Finished matches as files, and files back into matches."""
