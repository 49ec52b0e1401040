"""What a study has left to do, why, and at what cost. It calls no model."""
