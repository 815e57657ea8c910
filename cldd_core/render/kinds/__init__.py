"""What each kind of report says, in the vocabulary of `blocks`."""
