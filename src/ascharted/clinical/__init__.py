"""Fact types and the language of charts. The knowledge itself is in data/."""
