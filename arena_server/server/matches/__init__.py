"""Tables, seats, turns and views."""
