"""How well each decision of a finished match was made."""
