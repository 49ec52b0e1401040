"""Habits: what a teacher is told to do, and how the result is recognised."""
