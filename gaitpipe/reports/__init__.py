"""Pages and videos that show what gaitpipe saw and decided."""
