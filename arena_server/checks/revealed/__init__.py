"""V5 for `visibility: "revealed"`: two plays that told a seat the same must show it the same."""
