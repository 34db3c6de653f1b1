"""Seats that the server plays. Each gets its own seat's information state and nothing else of the match."""
