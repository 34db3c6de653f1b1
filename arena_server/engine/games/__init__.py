"""The kinds of game: five JavaScript functions, or a game of another library."""
