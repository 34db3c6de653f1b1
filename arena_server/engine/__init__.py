"""How a game is played: its state, a seat's view, and the loops that play and replay it. No HTTP or SQL."""
