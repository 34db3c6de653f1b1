"""Seats that a program plays: a policy in JavaScript, in Python or at a URL, or a game's own house bot."""
