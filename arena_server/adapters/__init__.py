"""An Arena game as a PettingZoo, Gymnasium or OpenSpiel environment."""
