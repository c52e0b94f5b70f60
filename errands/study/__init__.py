"""Human evaluation of two runs, after section 4.4 of Ghosh and Srivastava (2021)."""
