"""What each part of the report says: sentences, tables, and the data of its figures."""
