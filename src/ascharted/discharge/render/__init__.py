"""A summary for people to read: one presentation model, and a module for each form that it takes."""
