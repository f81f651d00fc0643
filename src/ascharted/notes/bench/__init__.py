"""Compare systems over a whole set: score their notes, then summarise and report."""
