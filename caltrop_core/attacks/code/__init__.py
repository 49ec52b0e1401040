"""Reads the code in a reply by parser, in the main languages."""
