"""A question about a medical device becomes a cited gap analysis."""
