"""Runs untrusted JavaScript in limited worker processes."""
