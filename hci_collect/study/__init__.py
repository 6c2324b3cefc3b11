"""What users do with a study folder, and the public Session and Study objects."""
