"""The landmarks cue: 2D joints from a pretrained network, on keyframes."""
