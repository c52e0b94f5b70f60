"""The tables of Ghosh and Srivastava (2021), as one resumable sweep."""
