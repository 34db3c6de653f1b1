"""Seats that a language model plays, and the operator's list of models. docs/models.md is the manual."""
