"""What a game is to the rest of the server, and the kinds of game."""
