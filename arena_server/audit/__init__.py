"""Evidence that a tool call is held to the same rules as a click."""
