"""Studies: a link at which each visitor agrees, plays a set of matches and gets a completion code."""
