"""Running past turns and cases on the draft, and the checks that can hold a publish back."""
