"""Does a recipe price the applicants whom it would newly approve, at a selection that lenders really have?"""
