"""The doors to public registries, one module each."""
