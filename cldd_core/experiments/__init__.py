"""Test lending: funding some would-be swap-ins at random, to learn their real bad rate."""
