"""Reading, analysing and editing a game's JavaScript source."""
