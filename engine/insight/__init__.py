"""What agents did and what it cost. Turns write `tallies`, `folding` sums them up, and `figures` reads the sums."""
