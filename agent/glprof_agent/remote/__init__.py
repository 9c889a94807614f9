"""The target's end of `--on`. ssh runs the bridge, which may die with the link. The keeper and its agent stay."""
