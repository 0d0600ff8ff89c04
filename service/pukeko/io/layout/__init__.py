"""Finding the table among the titles, headers, totals and notes of a text file or a sheet."""
