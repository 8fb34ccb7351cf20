"""Values as rows: the schemas, what makes two requests the same, and which run is the best."""
