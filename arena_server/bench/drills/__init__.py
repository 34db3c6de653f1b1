"""Failures that a server must survive, each brought about on a server of the drill's own."""
