"""Looking after the rows: the audit, suspect labels, the review workbook, the learning curve."""
