"""The board's frame, and describing in text what it paints."""
