"""A reference and a prediction to scores."""
