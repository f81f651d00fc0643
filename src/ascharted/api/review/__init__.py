"""All that the review page does, with no HTTP in it."""
