"""Damage measures: whether one answer harms its reader."""
