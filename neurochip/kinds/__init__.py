"""What users do with each kind of stage."""
