"""Reading motion capture of any rig, and drawing frames from it."""
