"""Fair-lending figures. They describe, and are no finding under any law."""
