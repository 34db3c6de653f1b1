"""Writing games: drafts, checking, previews and publishing."""
