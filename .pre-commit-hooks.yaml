- id: symreg-check
  name: symreg check
  description: Find the wrong lines in lecture notes on regression.
  entry: symreg check
  language: python
  files: (?i)\.(tex|md|markdown|rmd|qmd|ipynb)$
  require_serial: true
