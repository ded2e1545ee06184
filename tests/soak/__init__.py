"""`make soak`: a steady mixed load on the real process, to see that it holds no more at the end than in the middle."""
