"""What needs training runs or people: suspect labels, the review workbook, the learning curve."""
