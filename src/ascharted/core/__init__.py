"""What every job shares: sources, statements, the step loop, files and signing."""
