"""`tokkit.train`, and the parts that trainers share."""
