"""Speed and memory as ratios measured in one run: `make bench`, or name sections as arguments."""
