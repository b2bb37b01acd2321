"""Turn tracks into walks: passes, 64x64 silhouettes, the gait cycle, quality and refusals."""
