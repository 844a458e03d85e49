"""Other skeletons than ours: finding their joints, and retargeting from and onto them."""
