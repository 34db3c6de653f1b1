"""Matches between bots and models, in bulk and with no server."""
