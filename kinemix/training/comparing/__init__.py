"""The published comparisons of estimators and pose spaces."""
