"""Quotas on tables and addresses."""
