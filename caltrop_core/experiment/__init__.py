"""The paper's experiment. `paper.py` is all of it on one screen, and each of its steps has a file."""
