"""Measuring the learner against simulated reviewers, on generated patients."""
