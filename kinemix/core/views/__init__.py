"""Several cameras on one performance: aligning their clocks, and finding where they stand."""
