"""What runs inside a worker. The server's own process never imports this package."""
