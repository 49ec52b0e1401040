"""What an owner plants, and how it is found again. Each kind of mark is one file."""
