"""Features derived from dates, many categories and text."""
