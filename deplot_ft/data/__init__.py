"""Records to tensors: patches, tokens, the dataset and the collator."""
