"""Seats that the server plays. Each gets its own seat's recall and nothing else of the match."""
