"""Ready token lists, installed as `deplot_ft.token_lists`."""
