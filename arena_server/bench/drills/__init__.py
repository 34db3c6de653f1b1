"""Failures that a server must survive, each caused on a server of the drill's own."""
