"""Games of OpenSpiel and PettingZoo. Only `engines` imports those libraries, and only worker processes import it."""
