"""How often monitors raise false alarms, how soon they raise true ones, and what an update costs."""
