"""What people read. The sentences and tables are built here, once, and terminal/ and page/ draw them."""
