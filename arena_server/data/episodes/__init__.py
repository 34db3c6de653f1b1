"""Finished matches as data: the archive's rows, their types, and their verification by replay."""
