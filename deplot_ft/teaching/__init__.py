"""What a script is taught from, and how: lessons, their loss, and how the weights move."""
