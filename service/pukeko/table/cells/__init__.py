"""Reading one value from text: numbers, dates, categories and words for missing."""
