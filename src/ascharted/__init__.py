"""Medical drafts in which every statement points to its source and nothing important goes missing unseen."""
