"""What a run learned, as a page for a browser and as tables for W&B. Nothing here needs torch."""
