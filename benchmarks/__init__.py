"""Side-by-side timings against other tools. Run them with `make bench`."""
