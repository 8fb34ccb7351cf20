"""What was read as asked, but is perhaps not what the user meant."""
