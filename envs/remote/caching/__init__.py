"""`errands cache serve`: many learners and many environments around one persistent store."""
