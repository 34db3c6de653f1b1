"""An agent in front of a tool server that may lie, scored from the wire."""
