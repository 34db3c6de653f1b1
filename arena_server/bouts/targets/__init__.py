"""The servers that a bout can be run against, and how each is started, reached and cleared away."""
