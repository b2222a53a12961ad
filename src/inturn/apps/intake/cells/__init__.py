"""From a table to its reading, and from each row of text to checked values.

`columns.py` reads the header, and `survey.py` makes a first pass to learn how the file writes numbers and dates.
Together they give the `Reading`. By it `parse.py` parses each row, and `amounts.py` the row's kind and amount.
"""
