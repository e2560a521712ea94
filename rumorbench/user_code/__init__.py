"""Source hashing, imports and pickling of the code that users write."""
