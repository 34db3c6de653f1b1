"""Which games exist, and which of them a table may see."""
