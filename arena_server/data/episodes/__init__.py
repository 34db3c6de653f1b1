"""Finished matches as data: rows, exports and replay."""
