"""Fits a house style to an owner's traffic, and forecasts what a proof will take. It calls no model."""
