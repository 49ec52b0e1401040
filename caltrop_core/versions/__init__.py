"""Claims about library versions: finding them, and checking them against real releases."""
