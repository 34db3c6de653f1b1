"""Games of OpenSpiel and PettingZoo. Only `libraries` imports those libraries, and only worker processes import it."""
