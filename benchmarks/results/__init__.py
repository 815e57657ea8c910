"""The published experiments, run again through the service, and the pages that report them."""
