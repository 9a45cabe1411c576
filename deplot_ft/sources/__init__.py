"""Whatever `--data` names, to records. The one door from documents and folders of results to training."""
