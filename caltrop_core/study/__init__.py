"""A study file, and the arms that it stands for."""
