"""Small tests of an answer, from which a habit builds its literal and shape detectors."""
