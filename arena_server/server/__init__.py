"""The running server: live matches, authoring, studies, tools and routes."""
