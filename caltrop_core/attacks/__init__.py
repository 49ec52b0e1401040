"""What an attacker does to scraped replies before training on them."""
