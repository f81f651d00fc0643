"""Does this evidence say that?"""
