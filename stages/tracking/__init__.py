"""Link the bodies in successive frames into tracks, each of which shows one person."""
