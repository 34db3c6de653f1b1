"""The targets that come with the audit: a shop, six fixtures, and any game."""
