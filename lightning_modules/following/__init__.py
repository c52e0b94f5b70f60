"""Following help documents in a desktop application, after Branavan, Zettlemoyer and Barzilay (2010)."""
