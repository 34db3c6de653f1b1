"""`arena bench`: our speed as a ratio to a peer's, measured in the same run."""
