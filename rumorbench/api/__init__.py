"""The public functions, one module per command. `rumorbench` exports them."""
