"""A patient's chart becomes a discharge summary for a doctor to sign."""
