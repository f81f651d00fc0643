"""A report becomes one outline, which Markdown and HTML each print."""
