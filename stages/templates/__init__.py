"""Templates: functions that turn a walk into samples, the arrays that a recognizer sees."""
