"""Games of OpenSpiel, PettingZoo and TextArena. Only `libraries` imports them, and only worker processes import it."""
