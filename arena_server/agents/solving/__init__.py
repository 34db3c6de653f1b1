"""Exact solutions of small games, and the balance of any."""
