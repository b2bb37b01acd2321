"""Link the bodies in successive frames into tracks."""
