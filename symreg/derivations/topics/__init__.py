"""The catalogue's scripts. A script chooses the route; the model gives the terms."""
